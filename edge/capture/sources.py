"""The table of sources."""

from collections.abc import Callable
from pathlib import Path

from edge.capture.folder import Folder
from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.capture.source import Source
from edge.capture.video import VIDEO_SUFFIXES, Video
from edge.config import DEVICE_SOURCES, Config
from edge.errors import EdgeError
from edge.files import PICTURE_SUFFIXES, printable

SOURCES: dict[str, Callable[[str, Config], Source]] = {
    "folder": lambda path, config: Folder(path),
    "video": lambda path, config: Video(path),
    "sim": lambda name, config: (SimulatedBelt if config.sim.scene == "stills" else SimulatedLine)(config.sim),
}
_CURE = f"give a folder of pictures, a video file or {' or '.join(DEVICE_SOURCES)}"


def open_source(name: str, config: Config) -> Source:
    """The source for a device's name or a path."""
    return SOURCES[name if name in DEVICE_SOURCES else _kind_of(name)](name, config)


def _kind_of(name: str) -> str:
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
