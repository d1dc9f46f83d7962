"""A few patches and lines of a frame, which tell its light and its focus."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Box
from edge.picture import Picture

ROWS, COLUMNS = 4, 6
_WORKING_SIDE = 1400  # finer than this, the rounding of a part's edge would count as blur
_PATCH = 0.022  # of the longer side
_REACH = 8  # working pixels to each side of an edge
_LEAST_STEP = 24  # grey levels
_BELT_LEEWAY = 0.25


@dataclass(frozen=True)
class Probe:
    colours: Array  # [ROWS, COLUMNS, 3]: each patch's mean
    roughness: Array  # [ROWS, COLUMNS]: its standard deviation, in grey levels
    lines: tuple[Array, Array]  # grey, through the patches: [ROWS, width] and [COLUMNS, height]

    def edge_widths(self, before: "Probe", belt_grey: Array) -> Array:
        """The sharpest edge across and down, in working pixels. NaN where no load shows its outline against the belt.

        A width is a step over its steepest slope, so it does not depend on the part's colour or on the light.
        """
        return np.array(list(map(_sharpest, self.lines, before.lines, (belt_grey, belt_grey.T))))


@dataclass(frozen=True)
class Lattice:
    """Where in the frames to probe."""

    region: Box

    def probe(self, frame: Picture) -> Probe:
        left, top, width, height = self.region
        shrink = -(-max(width, height) // _WORKING_SIDE)
        side = shrink * max(1, round(min(_PATCH * max(width, height), width / COLUMNS, height / ROWS) / shrink))
        # Even, for the sake of a camera's half-size colour planes.
        xs, ys = (((at - side / 2).astype(int) // 2 * 2).tolist() for at in self._centres)
        patches = [[cv2.meanStdDev(frame.read(shrink, (left + x, top + y, side, side))) for x in xs] for y in ys]
        means, spreads = np.array(patches)[..., 0].transpose(2, 0, 1, 3)
        across = np.vstack([frame.read(shrink, (left, top + y, width, shrink)) for y in ys])
        down = np.hstack([frame.read(shrink, (left + x, top, shrink, height)) for x in xs])
        across, down = (cv2.transform(bgr.astype(np.float32), np.full((1, 3), 1 / 3)) for bgr in (across, down))
        return Probe(means, spreads.mean(axis=2), (across, np.ascontiguousarray(down.T)))

    def small(self, frame: Picture, longest_side: int) -> Array:
        """All of the region. This reads every pixel."""
        return frame.read(-(-max(self.region[2:]) // longest_side), self.region)

    def among(self, cells: Array, size: tuple[int, int]) -> Array:
        """[ROWS, COLUMNS, 3] from float32 cells that cover a whole frame of this size."""
        xs, ys = (
            (self.region[axis] + self._centres[axis]) * cells.shape[1 - axis] / size[axis] - 0.5 for axis in (0, 1)
        )
        across, down = np.meshgrid(xs.astype(np.float32), ys.astype(np.float32))
        return cv2.remap(cells, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def _centres(self) -> list[Array]:
        return [(np.arange(n) + 0.5) * side / n for n, side in zip((COLUMNS, ROWS), self.region[2:], strict=True)]


def at_patches(values: Array) -> Array:
    """[ROWS, COLUMNS, ...] from an array that covers the region."""
    ys, xs = (
        ((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip((ROWS, COLUMNS), values.shape, strict=False)
    )
    return np.asarray(values[np.ix_(ys, xs)])


def _sharpest(lines: Array, before: Array, belt_grey: Array) -> float:
    # What stands still may be dirt, a shadow or a rail at another height.
    moved = np.abs(lines - before).max(axis=1) > _LEAST_STEP
    if not moved.any():
        return np.nan
    lines, window = lines[moved], np.ones((1, 2 * _REACH + 1), np.uint8)
    steps = cv2.morphologyEx(lines, cv2.MORPH_GRADIENT, window)
    belt = cv2.resize(belt_grey[moved], lines.shape[::-1])
    bare = (np.abs(lines - belt) < _BELT_LEEWAY * belt + 3).view(np.uint8)
    edges = steps > _LEAST_STEP
    if not (edges & (cv2.morphologyEx(bare, cv2.MORPH_OPEN, window) > 0)).any():
        return np.nan
    slopes = np.abs(cv2.Sobel(lines, -1, 1, 0, ksize=1)[edges]) / 2
    return float(1 / max((slopes / steps[edges]).max(), 1 / window.size))
