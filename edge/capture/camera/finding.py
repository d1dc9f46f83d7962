"""Which cameras there are, and which one a name means."""

import re

from edge.capture.camera.device import CameraInfo
from edge.config.station import CAMERA_SOURCES


def is_camera(name: str) -> bool:
    return name in CAMERA_SOURCES or re.fullmatch(r"/dev/(video\d+|v4l/by-(id|path)/[^/]+)", name) is not None


def list_cameras() -> list[CameraInfo]:
    raise NotImplementedError
