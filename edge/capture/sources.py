"""The table of sources."""

from collections.abc import Callable
from pathlib import Path

from edge.capture.camera import Camera, is_camera
from edge.capture.folder import Folder
from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.capture.source import Source
from edge.capture.video import VIDEO_SUFFIXES, Video
from edge.config import Config
from edge.errors import EdgeError
from edge.files import PICTURE_SUFFIXES, printable

__all__ = ["SOURCES", "is_camera", "open_source"]

SOURCES: dict[str, Callable[[str, Config], Source]] = {
    "camera": lambda name, config: Camera(name, config.camera),
    "folder": lambda path, config: Folder(path),
    "video": lambda path, config: Video(path),
    "sim": lambda name, config: (SimulatedBelt if config.sim.scene == "stills" else SimulatedLine)(config.sim),
}
_CURE = "give a folder of pictures, a video file or sim, or a camera: camera, camera:1 or /dev/video0"


def open_source(name: str, config: Config) -> Source:
    """The source for a device's name or a path. A camera is not touched until its frames are asked for."""
    return SOURCES[_kind_of(name)](name, config)


def _kind_of(name: str) -> str:
    if is_camera(name):
        return "camera"
    if name == "sim":
        return name
    path = Path(name)
    try:
        path.stat()
    except OSError as error:
        raise EdgeError(f"{printable(name)}: {error.strerror}; {_CURE}") from error
    if path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES:
        return "video"
    if path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
        return "folder"
    raise EdgeError(f"{printable(name)}: is not named like a video or a picture; {_CURE}")
