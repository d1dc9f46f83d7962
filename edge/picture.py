"""The one picture type. Its reader alone touches full-size pixels."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from edge.arrays import Array
from edge.decoding import Encoded, Header, decode, read_header
from edge.errors import EdgeError
from edge.files import printable
from edge.kernels.gains import apply_gains
from edge.kernels.reduce import reduce
from edge.kernels.yuv import Matrix, Yuv
from edge.kernels.yuv_reduce import MOST_FACTOR
from edge.messages import Box


class Picture:
    """BGR pixels, or a camera's buffer or a file that is converted when, and only as finely as, it is read."""

    def __init__(self, source: str, content: Array | Yuv | Path | Encoded, mm_per_pixel: float | None = None) -> None:
        self.source = source
        self.captured_s: float | None = None  # when its middle row was exposed, where the source knows
        self.doubt: str | None = None  # why no verdict on it can be trusted
        # float32 [rows, columns, 3]: BGR gains at the centres of equal cells that cover the picture. `read` applies
        # them bilinearly, and carries their slope on through the outer half cells, where vignetting is steepest.
        self.light: Array | None = None
        self._mm_per_pixel = mm_per_pixel
        self._file: Path | Encoded | None = None
        self._header: Header | None = None
        self._kept = False
        # The pixels at hand and how many times they are reduced. One tuple, so that threads never see half of it.
        self._held: tuple[Array | Yuv, int] | None = None
        if isinstance(content, Path | Encoded):
            self._file = content
        else:
            self._header = Header(content.size if isinstance(content, Yuv) else content.shape[1::-1], None)
            self._held = (content, 1)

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

    @classmethod
    def from_yuv420(
        cls, buffer: Array, size: tuple[int, int], *, full_range: bool, matrix: Matrix = "bt601", source: str = "camera"
    ) -> Self:
        """Wrap picamera2's uint8 [h * 3 / 2, stride], without copying. `size` is width and height, less the padding."""
        return cls(source, Yuv.yuv420(source, buffer, size, full_range, matrix))

    @classmethod
    def from_yuyv(
        cls, buffer: Array, size: tuple[int, int], *, full_range: bool, matrix: Matrix = "bt601", source: str = "camera"
    ) -> Self:
        """Wrap a USB camera's uint8 [h, stride in bytes], without copying."""
        return cls(source, Yuv.yuyv(source, buffer, size, full_range, matrix))

    @classmethod
    def from_jpeg(cls, data: bytes | Array, source: str = "camera") -> Self:
        """Wrap an MJPEG frame. An array is copied, so its buffer is free at once. Damage shows when it is read."""
        return cls(source, Encoded(source, bytes(data)))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        return self._read_header().size

    @property
    def mm_per_pixel(self) -> float | None:
        """The scale that was set, or else the one that `edge.decoding.encode` noted in the file."""
        try:
            return self._mm_per_pixel or self._read_header().mm_per_pixel or None
        except EdgeError:  # it is raised again when the picture is read
            return None

    @mm_per_pixel.setter
    def mm_per_pixel(self, mm_per_pixel: float | None) -> None:
        self._mm_per_pixel = mm_per_pixel

    @property
    def is_corrected(self) -> bool:
        """Whether it has its scale, or was saved by a station: then a profile has had its say on it."""
        return bool(self.mm_per_pixel) or (self._header is not None and self._header.mm_per_pixel is not None)

    @property
    def reduced(self) -> int:
        """How many times smaller a station saved it than it saw it."""
        return self._read_header().reduced

    @property
    def box(self) -> Box:
        return (0, 0, *self.size)

    def shrink_to(self, longest_side: float) -> int:
        """The least whole factor that brings both sides down to `longest_side`."""
        return math.ceil(max(self.size) / longest_side)

    def read(self, shrink: float = 1, box: Box | None = None) -> Array:
        """BGR [h, w, 3] of `box`, `shrink` times smaller (sizes round up). Do not write to it: it may be a view."""
        x, y, width, height = box = box or self.box
        pixels, held = self._pixels(shrink)
        factor, size = max(1, int(shrink / held)), (math.ceil(width / shrink), math.ceil(height / shrink))
        if isinstance(pixels, Yuv):
            region = pixels.resized(box, size) if 1 < shrink < 2 else pixels.bgr(box, min(factor, MOST_FACTOR))
        else:
            region = pixels[y // held : -(-(y + height) // held), x // held : -(-(x + width) // held)]
            region = reduce(region, factor) if factor > 1 else region
        if region.shape[1::-1] != size:
            region = cv2.resize(region, size, interpolation=cv2.INTER_AREA if shrink > 1 else cv2.INTER_LINEAR)
        if (light := self.light) is None:
            return np.ascontiguousarray(region)
        region = np.require(region, requirements=("C_CONTIGUOUS", "OWNDATA"))  # pixels that are held come as a view
        pitch = (shrink, shrink) if factor * held == shrink else (width / size[0], height / size[1])
        across, down = light.shape[1] / self.size[0], light.shape[0] / self.size[1]  # cells a pixel
        first = ((x + pitch[0] / 2) * across - 0.5, (y + pitch[1] / 2) * down - 0.5)
        apply_gains(region, light, first, (pitch[0] * across, pitch[1] * down))
        return region

    def release(self) -> None:
        """Forget a file's decoded pixels, so that a long list of pictures stays small."""
        if self._file and not self._kept:
            self._held = None

    @contextmanager
    def kept(self) -> Iterator[Self]:
        """Puts `release` off until the end, for a caller who reads it again after its inspection."""
        self._kept = True
        try:
            yield self
        finally:
            self._kept = False
            self.release()

    def decode_in_full(self) -> None:
        """Before a small read that a full-size one will follow: reducing costs less than decoding twice."""
        self._pixels(1)

    def _read_header(self) -> Header:
        if self._header is None:
            assert self._file is not None
            self._header = read_header(self._file)
        return self._header

    def _pixels(self, shrink: float) -> tuple[Array | Yuv, int]:
        held = self._held
        if held is None or held[1] > max(shrink, 1):
            assert self._file is not None
            self._held = held = decode(self._file, shrink)
        return held
