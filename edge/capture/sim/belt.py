"""Boards on a dark belt, one to a frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from edge.arrays import Array
from edge.capture.sim.textures import rubber
from edge.capture.sim.timber import CLASSES as CLASSES
from edge.capture.sim.timber import Timber, worst
from edge.capture.source import Frame, Source
from edge.config import SimConfig
from edge.messages import Box, Defect
from edge.picture import Picture


@dataclass(frozen=True)
class Board:
    """A frame and the truth about it."""

    picture: Picture
    box: Box
    mask: Array  # uint8 [h, w] of indices into CLASSES; the belt is 0 too
    defects: list[Defect]

    @property
    def label(self) -> str:
        return worst([defect.label for defect in self.defects])


class SimulatedBelt(Source):
    """An endless run of boards. Each follows from the settings and its number alone."""

    def __init__(self, config: SimConfig) -> None:
        self.origin, self.fps = "simulated", 5.0
        self.mm_per_pixel = config.mm_per_pixel
        self._config = config
        self._shape = (config.height_px, config.width_px)
        self._timber = Timber(config)

    def frames(self) -> Iterator[Frame]:
        return (self.board(number).picture for number in count())

    def board(self, number: int) -> Board:
        rng = default_rng((self._config.seed, 0, number))
        labels = self._timber.choose_defects(rng)
        box = x, y, width, height = self._choose_box(rng)
        area = np.s_[y : y + height, x : x + width]
        bgr = cv2.cvtColor(np.roll(self._rubber, round(rng.random() * self._shape[1]), axis=1), cv2.COLOR_GRAY2BGR)
        bgr[area] = self._timber.saw(rng, width, height)
        mask = np.zeros(self._shape, np.uint8)
        defects = self._timber.mar(rng, labels, bgr[area], mask[area], (x, y))
        return Board(Picture.from_bgr(bgr, "sim", self.mm_per_pixel), box, mask, defects)

    @cached_property
    def _rubber(self) -> Array:
        return rubber(default_rng((self._config.seed, 1, 0)), self._shape, self._config.mm_per_pixel)

    def _choose_box(self, rng: Generator) -> Box:
        rows, columns = self._shape
        width, height = round(columns * rng.uniform(0.86, 0.94)), round(rows * rng.uniform(0.58, 0.72))
        x, y = (round(room * rng.uniform(0.25, 0.75)) for room in (columns - width, rows - height))
        return x, y, width, height
