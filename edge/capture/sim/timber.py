"""Wood to saw boards from, and the defects on them."""

from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from edge.arrays import Array
from edge.capture.sim.flaws import PAINTERS
from edge.capture.sim.textures import grain
from edge.config import SimConfig
from edge.messages import Defect

CLASSES = ("clear", *PAINTERS)  # a mask's value is an index into these
_MOST_LOGS, _LOG_BUDGET_PIXELS = 24, 52_000_000  # four logs at 13 MP
_STRIPS = 3  # each defect has a strip of the board to itself, so none hides another
_LATEWOOD_BGR, _EARLYWOOD_BGR = np.array((48, 96, 158)), np.array((172, 216, 240))


class Timber:
    def __init__(self, config: SimConfig) -> None:
        self._config = config

    @cached_property
    def logs(self) -> list[Array]:
        config, shape = self._config, (self._config.height_px, self._config.width_px)
        logs = min(_MOST_LOGS, _LOG_BUDGET_PIXELS // (shape[0] * shape[1]))
        return [grain(default_rng((config.seed, 2, log)), shape, config.mm_per_pixel) for log in range(logs)]

    def choose_defects(self, rng: Generator) -> list[str]:
        labels = rng.choice(list(PAINTERS), rng.choice((1, 2, 3), p=(0.75, 0.2, 0.05))).tolist()
        return labels if rng.random() < self._config.defective_share else []

    def saw(self, rng: Generator, width: int, height: int) -> Array:
        """BGR [height, width, 3] of clear wood: some part of a log, either way round, in a tone of its own."""
        log = self.logs[rng.integers(len(self.logs))]
        top, left = round(rng.random() * (log.shape[0] - height)), round(rng.random() * (log.shape[1] - width))
        gray = log[top : top + height, left : left + width]
        if (flip := int(rng.integers(-1, 3))) < 2:
            gray = cv2.flip(gray, flip)
        gains = rng.uniform(0.88, 1.04) * rng.uniform((0.93, 0.98, 0.99), (1.07, 1.02, 1.01))
        palette = (np.linspace(_LATEWOOD_BGR, _EARLYWOOD_BGR, 256) * gains).clip(0, 255).astype(np.uint8)
        return cv2.applyColorMap(gray, palette[:, None])

    def mar(self, rng: Generator, labels: list[str], wood: Array, mask: Array, at: tuple[int, int]) -> list[Defect]:
        """Paint defects on `wood` and mark them in `mask`. Their boxes count its corner as `at`."""
        defects, strip_height = [], len(wood) // _STRIPS
        for label, strip in zip(labels, rng.permutation(_STRIPS).tolist(), strict=False):
            rows = slice(strip * strip_height, (strip + 1) * strip_height)
            window, marked = PAINTERS[label](rng, wood[rows], self._config.mm_per_pixel)
            if marked.any():  # on a tiny frame, a defect can fall between the pixels
                mask[rows][window][marked] = CLASSES.index(label)
                left, top = at[0] + window[1].start, at[1] + rows.start + window[0].start
                defects.append(self._describe(label, marked, left, top))
        return defects

    def _describe(self, label: str, marked: Array, left: int, top: int) -> Defect:
        x, y, width, height = cv2.boundingRect(marked.astype(np.uint8))
        return Defect(
            label=label,
            confidence=1.0,
            box=(left + x, top + y, width, height),
            length_mm=max(width, height) * self._config.mm_per_pixel,
            area_mm2=int(marked.sum()) * self._config.mm_per_pixel**2,
        )


def worst(labels: list[str]) -> str:
    """The worst defect, or `clear`."""
    return min(labels, key=CLASSES.index, default="clear")
