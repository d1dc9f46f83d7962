"""Finding and opening a Pi camera with picamera2, and saying why that fails."""

import logging
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from edge.capture.camera.device import BUSY, NO_PERMISSION, CameraInfo
from edge.errors import EdgeError

_USB_ID = re.compile(r"/usb|-[0-9a-f]{4}:[0-9a-f]{4}$")  # libcamera lists those too, and cannot lock them


def pi_cameras() -> list[CameraInfo]:
    """Opens none, so that it works beside a running station."""
    kind = _picamera2().Picamera2
    listed = [info for info in kind.global_camera_info() if not _USB_ID.search(info["Id"])]
    if not listed and any(not os.access(path, os.R_OK | os.W_OK) for path in Path("/dev").glob("media*")):
        raise EdgeError(NO_PERMISSION)  # libcamera passes over what it may not open
    found = []
    for number, info in enumerate(listed):
        properties = {key.name: value for key, value in kind._cm.cms.cameras[info["Num"]].properties.items()}
        area = properties["PixelArrayActiveAreas"][0]
        found.append(CameraInfo(f"camera:{number}", info["Model"], (area.width, area.height)))
    return found


def open_picamera(number: int) -> Any:
    """A Picamera2, numbered as in `pi_cameras`."""
    if number >= (count := len(pi_cameras())):
        raise EdgeError(
            f"there is no such Pi camera ({count} found, numbered from 0); "
            "switch the Pi off, check the ribbon cable, and try `rpicam-hello --list-cameras`"
        )
    kind = _picamera2().Picamera2
    places = [place for place, info in enumerate(kind.global_camera_info()) if not _USB_ID.search(info["Id"])]
    camera = kind.__new__(kind)  # in two steps: a failed __init__ leaves a pipe open, and we try again and again
    try:
        camera.__init__(places[number])
    except Exception as error:
        with suppress(Exception):
            if camera.is_open:
                camera.close()
            else:
                camera.notifymeread.close()
                os.close(camera.notifyme_w)
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, PermissionError):
            raise EdgeError(NO_PERMISSION) from error
        if "acquire" in str(cause):
            raise EdgeError(BUSY) from error
        raise EdgeError(f"the camera does not open ({cause}); try `rpicam-hello --list-cameras`") from error
    return camera


def _picamera2() -> Any:
    if isinstance(imported := _imported(), str):
        raise EdgeError(
            f"picamera2 cannot be imported ({imported}); for a Pi camera, run `sudo apt install python3-picamera2` "
            "and use a virtual environment with --system-site-packages and the system's numpy"
        )
    return imported


@cache
def _imported() -> Any:
    """The module, or its first error: a second try at a half-imported library fails in other words."""
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    logging.getLogger("picamera2").addHandler(logging.NullHandler())  # what it logs, it also raises
    try:
        import picamera2
    except Exception as error:  # a ValueError, where it was built for another numpy
        return f"{type(error).__name__}: {error}"
    return picamera2
