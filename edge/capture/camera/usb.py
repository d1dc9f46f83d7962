"""A USB camera's stream of MJPEG or YUYV frames."""

import ctypes
import mmap
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import videodev2 as v4l2

from edge.capture.camera.device import Device, Shot, Values
from edge.capture.camera.loans import Loans
from edge.capture.camera.usb_controls import UsbControls
from edge.capture.camera.v4l2 import (
    CAPTURE,
    FORMATS,
    Node,
    OpenNode,
    ask,
    best_format,
    describe,
    explaining,
    lasting_name,
)
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture

_OLD_FRAMES, _OLD_S = 2, 0.2  # a frame is stamped when it starts to arrive, and takes up to a frame's time to do so
# No frame says which values it was taken with, so a change is given this long.
_LAG_FRAMES, _LAG_S, _SEARCH_S = 3, 0.3, 1.5
_READ_BACK_S = 1.0  # each reading crosses the cable


class UsbCamera(Device):
    def __init__(
        self, path: str, settings: CameraConfig, open_node: OpenNode = Node, now_s: Callable[[], float] = time.monotonic
    ) -> None:
        self.name, self.readout_ms = lasting_name(Path(path)), 0.0
        self.warnings: tuple[str, ...] = ()
        self._now_s = now_s
        self._mapped: list[mmap.mmap] = []
        self._sequence: int | None = None
        self._values: Values = {}
        self._fixed: Values = {}
        self._settled_s = self._read_again_s = 0.0
        with explaining():
            self._node = open_node(path)
            try:
                self._configure(settings)
            except Exception:
                self.close()
                raise

    def _configure(self, settings: CameraConfig) -> None:
        node = self._node
        if not describe(node)[1]:
            raise EdgeError("gives no pictures; see `edge doctor` for the camera's own name")
        chosen = best_format(node, settings.width, settings.height, settings.usb_format)
        self._format = ask(node, v4l2.VIDIOC_S_FMT, chosen).fmt.pix
        pace = v4l2.v4l2_streamparm(type=CAPTURE)
        pace.parm.capture.timeperframe = v4l2.v4l2_fract(1000, round(1000 * (settings.fps or 1000)))
        period = ask(node, v4l2.VIDIOC_S_PARM, pace).parm.capture.timeperframe
        self.frame_s = self._period_s = period.numerator / period.denominator
        self._lasting_warnings: tuple[str, ...] = ()
        if settings.fps and abs(settings.fps * self.frame_s - 1) > 0.02:
            self._lasting_warnings = (f"fps is {settings.fps:g}, but the camera's nearest is {1 / self.frame_s:.3g}",)
        count = self._request_buffers(settings.buffers)
        self._loans = Loans(count)
        for index in range(count):
            told = ask(node, v4l2.VIDIOC_QUERYBUF, _buffer(index))
            self._mapped.append(node.map(told.length, told.m.offset))
            self._queue(index)
        self._controls = UsbControls(node)
        self.ranges = self._controls.ranges

    def start(self, values: Values) -> None:
        with explaining():
            self._node.ioctl(v4l2.VIDIOC_STREAMON, ctypes.c_int(CAPTURE))  # first: it resets some cameras' controls
            self._controls.reset(values)
        self.fix(values)
        if self.ranges.keys() - values.keys():
            self._settled_s += _SEARCH_S

    def fix(self, values: Values) -> None:
        with explaining():
            self._controls.fix(values)
        self._fixed, self._read_again_s = values, 0.0
        before_s, self.frame_s = self.frame_s, max(self._period_s, values.get("exposure_us", 0) / 1e6)
        self._settled_s = self._now_s() + _LAG_S + _LAG_FRAMES * max(before_s, self.frame_s)

    def shot(self, wait_s: float) -> Shot:
        until_s = self._now_s() + wait_s
        with explaining():
            self._loans.collect()
            while (buffer := self._newest()) is None:
                if (left_s := until_s - self._now_s()) <= 0:
                    raise TimeoutError
                self._node.wait(left_s)
            picture, stamp_s = self._picture(buffer), self._stamp_s(buffer)
            settled = stamp_s >= self._settled_s
            if stamp_s >= self._read_again_s:
                self._read_back()
                self._read_again_s = stamp_s + _READ_BACK_S if settled and self._fixed.keys() >= {*self.ranges} else 0
        picture.captured_s = stamp_s - self._values.get("exposure_us", 0) / 2e6
        missed = 0 if self._sequence is None else max(buffer.sequence - self._sequence - 1, 0)
        self._sequence = buffer.sequence
        return Shot(picture, self._values, settled, missed)

    def _read_back(self) -> None:
        self._values = self._controls.read()
        loose = [f"the camera will not lock {name}; use one that can" for name in self._controls.automatic()]
        self.warnings = (*self._lasting_warnings, *loose)

    def _newest(self) -> Any:
        """Empties the queue. A driver that ran out of buffers kept its oldest frames, so the last may be old too."""
        newest = None
        with suppress(BlockingIOError):
            for _ in self._mapped:
                buffer = ask(self._node, v4l2.VIDIOC_DQBUF, _buffer())
                old = self._now_s() - self._stamp_s(buffer) > _OLD_FRAMES * self.frame_s + _OLD_S
                if not old and self._is_whole(buffer):
                    buffer, newest = newest, buffer
                if buffer:
                    self._queue(buffer.index)
        return newest

    def _is_whole(self, buffer: Any) -> bool:
        if buffer.flags & v4l2.V4L2_BUF_FLAG_ERROR:
            return False
        if self._format.pixelformat == FORMATS["mjpeg"]:
            return buffer.bytesused > 0
        return buffer.bytesused >= self._format.height * self._format.bytesperline

    def _stamp_s(self, buffer: Any) -> float:
        stamp_s = buffer.timestamp.tv_sec + buffer.timestamp.tv_usec / 1e6
        if stamp_s > self._now_s() + 1:
            raise EdgeError("the driver stamps frames by another clock; load uvcvideo without its clock option")
        return stamp_s

    def _picture(self, buffer: Any) -> Picture:
        pix, memory = self._format, self._mapped[buffer.index]
        if pix.pixelformat == FORMATS["mjpeg"]:
            data = memory[: buffer.bytesused]
            self._queue(buffer.index)
            return Picture.from_jpeg(data, self.name)
        return Picture.from_yuyv(
            self._loans.lend(memory, (pix.height, pix.bytesperline), partial(self._queue, buffer.index)),
            (pix.width, pix.height),
            full_range=pix.quantization == v4l2.V4L2_QUANTIZATION_FULL_RANGE,
            matrix="bt709" if pix.ycbcr_enc == v4l2.V4L2_YCBCR_ENC_709 else "bt601",
        )

    def _queue(self, index: int) -> None:
        self._node.ioctl(v4l2.VIDIOC_QBUF, _buffer(index))

    def _request_buffers(self, count: int) -> int:
        wish = v4l2.v4l2_requestbuffers(count=count, type=CAPTURE, memory=v4l2.V4L2_MEMORY_MMAP)
        return ask(self._node, v4l2.VIDIOC_REQBUFS, wish).count

    def close(self) -> None:
        self._mapped.clear()
        with suppress(OSError):
            self._node.ioctl(v4l2.VIDIOC_STREAMOFF, ctypes.c_int(CAPTURE))
            self._request_buffers(0)  # or a held picture's mapping keeps the camera busy
        self._node.close()


def _buffer(index: int = 0) -> Any:
    return v4l2.v4l2_buffer(index=index, type=CAPTURE, memory=v4l2.V4L2_MEMORY_MMAP)
