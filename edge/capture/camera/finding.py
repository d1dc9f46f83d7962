"""Which cameras there are, and which one a name means."""

import re
import sys
from collections.abc import Iterator

from edge.capture.camera.device import CameraInfo, Device
from edge.capture.camera.pi import PiCamera
from edge.capture.camera.picamera import pi_cameras
from edge.config.camera import CameraConfig
from edge.config.station import CAMERA_SOURCES
from edge.errors import EdgeError


def is_camera(name: str) -> bool:
    return name in CAMERA_SOURCES or re.fullmatch(r"/dev/(video\d+|v4l/by-(id|path)/[^/]+)", name) is not None


def list_cameras() -> list[CameraInfo]:
    """Pi cameras, then USB ones. Where there is none, and something hindered the search, that is raised."""
    return list(_cameras())


def open_camera(name: str, settings: CameraConfig) -> Device:
    if name == "camera":
        if (first := next(_cameras(), None)) is None:
            raise EdgeError("no camera was found; plug in a USB one, or switch the Pi off and check the ribbon cable")
        name = first.source
    if name in CAMERA_SOURCES:
        return PiCamera(int(name.partition(":")[2]), settings)
    _need_linux()
    from edge.capture.camera.usb import UsbCamera

    return UsbCamera(name, settings)


def _cameras() -> Iterator[CameraInfo]:
    _need_linux()
    found, faults = False, []
    for look in (pi_cameras, _usb_cameras):
        try:
            for camera in look():
                found = True
                yield camera
        except EdgeError as error:
            faults.append(str(error))
    if faults and not found:
        raise EdgeError(f"no camera was found: {'. Also, '.join(faults)}")


def _usb_cameras() -> list[CameraInfo]:
    from edge.capture.camera.v4l2 import usb_cameras

    return usb_cameras()


def _need_linux() -> None:
    if sys.platform != "linux":
        raise EdgeError("cameras need Linux; here, give a folder of pictures, a video file or sim")
