"""Boards on a dark belt, one to a frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from edge.arrays import Array
from edge.capture.sim.flaws import PAINTERS
from edge.capture.sim.textures import grain, rubber
from edge.capture.source import Frame, Source
from edge.config import SimConfig
from edge.messages import Box, Defect
from edge.picture import Picture

CLASSES = ("clear", *PAINTERS)  # a mask's value is an index into these
_VIEW_MM = (416, 312)  # 0.1 mm to a pixel at 13 MP
_MOST_LOGS, _LOG_BUDGET_PIXELS = 24, 52_000_000  # four logs at 13 MP
_STRIPS = 3  # each defect has a strip of the board to itself, so none hides another
_LATEWOOD_BGR, _EARLYWOOD_BGR = np.array((48, 96, 158)), np.array((172, 216, 240))


@dataclass(frozen=True)
class Board:
    """A frame and the truth about it."""

    picture: Picture
    box: Box
    mask: Array  # uint8 [h, w] of indices into CLASSES; the belt is 0 too
    defects: list[Defect]

    @property
    def label(self) -> str:
        """The worst defect, or `clear`."""
        return min((defect.label for defect in self.defects), key=CLASSES.index, default="clear")


class SimulatedBelt(Source):
    """An endless run of boards. Each follows from the settings and its number alone."""

    def __init__(self, config: SimConfig) -> None:
        self.origin, self.fps = "simulated", 5.0
        self.mm_per_pixel = max(_VIEW_MM[0] / config.width_px, _VIEW_MM[1] / config.height_px)
        self._config = config
        self._shape = (config.height_px, config.width_px)

    def frames(self) -> Iterator[Frame]:
        return (self.board(number).picture for number in count())

    def board(self, number: int) -> Board:
        rng = self._rng(0, number)
        labels = self._choose_defects(rng)
        box = x, y, width, height = self._choose_box(rng)
        bgr = cv2.cvtColor(np.roll(self._rubber, round(rng.random() * self._shape[1]), axis=1), cv2.COLOR_GRAY2BGR)
        bgr[y : y + height, x : x + width] = self._saw(rng, width, height)
        mask = np.zeros(self._shape, np.uint8)
        defects = []
        for label, strip in zip(labels, rng.permutation(_STRIPS).tolist(), strict=False):
            top = y + strip * (height // _STRIPS)
            area = np.s_[top : top + height // _STRIPS, x : x + width]
            window, marked = PAINTERS[label](rng, bgr[area], self.mm_per_pixel)
            if marked.any():  # on a tiny frame, a defect can fall between the pixels
                mask[area][window][marked] = CLASSES.index(label)
                defects.append(self._describe(label, marked, x + window[1].start, top + window[0].start))
        return Board(Picture.from_bgr(bgr, "sim", self.mm_per_pixel), box, mask, defects)

    def _rng(self, stream: int, number: int) -> Generator:
        return default_rng((self._config.seed, stream, number))

    @cached_property
    def _rubber(self) -> Array:
        return rubber(self._rng(1, 0), self._shape, self.mm_per_pixel)

    @cached_property
    def _logs(self) -> list[Array]:
        logs = min(_MOST_LOGS, _LOG_BUDGET_PIXELS // (self._shape[0] * self._shape[1]))
        return [grain(self._rng(2, log), self._shape, self.mm_per_pixel) for log in range(logs)]

    def _choose_defects(self, rng: Generator) -> list[str]:
        labels = rng.choice(list(PAINTERS), rng.choice((1, 2, 3), p=(0.75, 0.2, 0.05))).tolist()
        return labels if rng.random() < self._config.defective_share else []

    def _choose_box(self, rng: Generator) -> Box:
        rows, columns = self._shape
        width, height = round(columns * rng.uniform(0.86, 0.94)), round(rows * rng.uniform(0.58, 0.72))
        x, y = (round(room * rng.uniform(0.25, 0.75)) for room in (columns - width, rows - height))
        return x, y, width, height

    def _saw(self, rng: Generator, width: int, height: int) -> Array:
        """BGR [height, width, 3] of clear wood: some part of a log, either way round, in a tone of its own."""
        log = self._logs[rng.integers(len(self._logs))]
        top, left = round(rng.random() * (log.shape[0] - height)), round(rng.random() * (log.shape[1] - width))
        gray = log[top : top + height, left : left + width]
        if (flip := int(rng.integers(-1, 3))) < 2:
            gray = cv2.flip(gray, flip)
        gains = rng.uniform(0.88, 1.04) * rng.uniform((0.93, 0.98, 0.99), (1.07, 1.02, 1.01))
        palette = (np.linspace(_LATEWOOD_BGR, _EARLYWOOD_BGR, 256) * gains).clip(0, 255).astype(np.uint8)
        return cv2.applyColorMap(gray, palette[:, None])

    def _describe(self, label: str, marked: Array, left: int, top: int) -> Defect:
        x, y, width, height = cv2.boundingRect(marked.astype(np.uint8))
        return Defect(
            label=label,
            confidence=1.0,
            box=(left + x, top + y, width, height),
            length_mm=max(width, height) * self.mm_per_pixel,
            area_mm2=int(marked.sum()) * self.mm_per_pixel**2,
        )
