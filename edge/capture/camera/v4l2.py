"""A V4L2 device file, through Raspberry Pi's bindings of the kernel's header.

OpenCV's capture tells no sequence numbers and no control's range, and requeues a buffer before it has copied it.
"""

import errno
import fcntl
import mmap
import os
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import videodev2 as v4l2

from edge.capture.camera.device import BUSY, NO_PERMISSION, CameraInfo
from edge.errors import EdgeError

CAPTURE = v4l2.V4L2_BUF_TYPE_VIDEO_CAPTURE
FORMATS = {"mjpeg": v4l2.V4L2_PIX_FMT_MJPEG, "yuyv": v4l2.V4L2_PIX_FMT_YUYV}
_LARGEST = 16_384  # a driver answers with the nearest size that it has
_UNPLUGGED = "the camera is not plugged in; check its cable, or see `edge doctor` for the cameras that are"
_CAUSES = {
    errno.ENOENT: _UNPLUGGED,
    errno.ENODEV: _UNPLUGGED,
    errno.ENXIO: _UNPLUGGED,
    errno.EACCES: NO_PERMISSION,
    errno.EPERM: NO_PERMISSION,
    errno.EBUSY: BUSY,
    errno.ENOSPC: "the USB port cannot carry these frames; use a USB 3 port of its own, or lower fps or width",
    errno.ENOTTY: "is no camera; see `edge doctor` for the cameras that there are",
}


class Node:
    """The system calls, and nothing else."""

    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def ioctl(self, request: int, argument: Any) -> None:
        fcntl.ioctl(self._descriptor, request & 0xFFFFFFFF, argument)

    def map(self, length: int, offset: int) -> mmap.mmap:
        return mmap.mmap(self._descriptor, length, prot=mmap.PROT_READ, offset=offset)

    def wait(self, timeout_s: float) -> None:
        poll = select.poll()
        poll.register(self._descriptor, select.POLLIN)
        poll.poll(1000 * timeout_s)

    def close(self) -> None:
        os.close(self._descriptor)


OpenNode = Callable[[str], Node]


def usb_cameras(folder: Path = Path("/dev"), open_node: OpenNode = Node) -> list[CameraInfo]:
    found, fault = [], None
    for path in sorted(folder.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name)):
        try:
            with explaining():
                node = open_node(str(path))
                try:
                    model, gives_pictures, on_usb = describe(node)
                    if gives_pictures and on_usb:
                        pix = best_format(node).fmt.pix
                        found.append(CameraInfo(lasting_name(path), model, (pix.width, pix.height)))
                finally:
                    node.close()
        except EdgeError as error:
            fault = fault or EdgeError(f"{path}: {error}")
    if fault and not found:
        raise fault
    return found


def lasting_name(path: Path) -> str:
    """A camera that is plugged in again may get another number, but keeps its link in by-id."""
    links = (path.parent / "v4l" / "by-id").glob("*")
    return str(next((link for link in links if link.resolve() == path.resolve()), path))


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except OSError as error:
        other = f"the camera failed ({error.strerror}); plug it in again"
        raise EdgeError(_CAUSES.get(error.errno or 0, other)) from error


def ask(node: Node, request: int, argument: Any) -> Any:
    node.ioctl(request, argument)
    return argument


def describe(node: Node) -> tuple[str, bool, bool]:
    """Its model, whether it gives pictures (a camera's second file gives metadata), and whether it is on USB."""
    told = ask(node, v4l2.VIDIOC_QUERYCAP, v4l2.v4l2_capability())
    model = bytes(told.card).partition(b"\0")[0].decode(errors="replace")
    return model, bool(told.device_caps & v4l2.V4L2_CAP_VIDEO_CAPTURE), bytes(told.bus_info).startswith(b"usb")


def best_format(node: Node, width: int | None = None, height: int | None = None, only: str | None = None) -> Any:
    """The largest unless a size is given; of equal ones MJPEG, which crosses USB several times as often."""
    offers = []
    for code in [FORMATS[only]] if only else FORMATS.values():
        offer = _nearest(node, code, _LARGEST, _LARGEST)
        if offer.fmt.pix.pixelformat == code:
            pix = offer.fmt.pix
            scale = width / pix.width if width else (height or pix.height) / pix.height
            offers.append(_nearest(node, code, width or round(scale * pix.width), height or round(scale * pix.height)))
    if not offers:
        raise EdgeError(f"the camera gives no {only or 'mjpeg or yuyv'} frames; change usb_format, or the camera")
    fitting = [each for each in offers if width in (None, each.fmt.pix.width) and height in (None, each.fmt.pix.height)]
    if not fitting:
        pix = offers[0].fmt.pix
        raise EdgeError(f"the camera has no such size; the nearest is width = {pix.width}, height = {pix.height}")
    return max(fitting, key=lambda each: each.fmt.pix.width * each.fmt.pix.height)


def _nearest(node: Node, code: int, width: int, height: int) -> Any:
    wish = v4l2.v4l2_format(type=CAPTURE)
    wish.fmt.pix.width, wish.fmt.pix.height, wish.fmt.pix.pixelformat = width, height, code
    return ask(node, v4l2.VIDIOC_TRY_FMT, wish)
