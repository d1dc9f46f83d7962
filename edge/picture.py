"""The one picture type. Its reader alone touches full-size pixels."""

import math
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from edge.arrays import Array
from edge.decoding import decode, upright_size
from edge.errors import EdgeError
from edge.files import printable
from edge.kernels.reduce import reduce
from edge.messages import Box


class Picture:
    """Pixels in memory, or a file that is decoded when, and only as finely as, it is read."""

    def __init__(self, source: str, content: Array | Path, mm_per_pixel: float | None = None) -> None:
        self.source = source
        self.captured_s: float | None = None  # when its middle row was exposed, where the source knows
        self.mm_per_pixel = mm_per_pixel
        self.doubt: str | None = None  # why no verdict on it can be trusted
        self._path = content if isinstance(content, Path) else None
        self._size = None if isinstance(content, Path) else (content.shape[1], content.shape[0])
        # The pixels at hand and how many times they are reduced. One tuple, so that threads never see half of it.
        self._held: tuple[Array, int] | None = None if isinstance(content, Path) else (content, 1)

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        """Wrap a file. What is wrong with it shows when it is read."""
        return cls(printable(path), Path(path))

    @classmethod
    def from_bgr(cls, bgr: Array, source: str = "array", mm_per_pixel: float | None = None) -> Self:
        """Wrap uint8 pixels, BGR [h, w, 3] or grey [h, w], without copying BGR."""
        if not isinstance(bgr, np.ndarray):
            raise EdgeError(f"{source}: is a {type(bgr).__name__}, not pixels; give a uint8 array of [h, w, 3]")
        if bgr.dtype != np.uint8 or bgr.ndim < 2 or bgr.shape[2:] not in ((), (1,), (3,)) or bgr.size == 0:
            raise EdgeError(f"{source}: is {bgr.dtype} {list(bgr.shape)}; give uint8 BGR [h, w, 3] or grey [h, w]")
        return cls(source, bgr if bgr.shape[2:] == (3,) else cv2.cvtColor(bgr, cv2.COLOR_GRAY2BGR), mm_per_pixel)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        if self._size is None:
            assert self._path is not None
            self._size = upright_size(self._path)
        return self._size

    @property
    def box(self) -> Box:
        return (0, 0, *self.size)

    def shrink_to(self, longest_side: int) -> int:
        """The least whole factor that brings both sides down to `longest_side`."""
        return math.ceil(max(self.size) / longest_side)

    def read(self, shrink: float = 1, box: Box | None = None) -> Array:
        """BGR [h, w, 3] of `box`, `shrink` times smaller (sizes round up). Do not write to it: it may be a view."""
        x, y, width, height = box or self.box
        bgr, held = self._pixels(shrink)
        region = bgr[y // held : -(-(y + height) // held), x // held : -(-(x + width) // held)]
        if (factor := int(shrink / held)) > 1:
            region = reduce(region, factor)
        size = (math.ceil(width / shrink), math.ceil(height / shrink))
        if region.shape[1::-1] != size:
            region = cv2.resize(region, size, interpolation=cv2.INTER_AREA if shrink > 1 else cv2.INTER_LINEAR)
        return np.ascontiguousarray(region)

    def release(self) -> None:
        """Forget a file's decoded pixels, so that a long list of pictures stays small."""
        if self._path:
            self._held = None

    def _pixels(self, shrink: float) -> tuple[Array, int]:
        held = self._held
        if held is None or held[1] > max(shrink, 1):
            assert self._path is not None
            self._held = held = decode(self._path, shrink)
        return held
