"""The table of sources."""

from collections.abc import Callable
from pathlib import Path

from edge.capture.camera import Camera, is_camera
from edge.capture.folder import Folder
from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.capture.source import Source
from edge.capture.spectra.replay import SpectrumFiles
from edge.capture.spectra.source import NO_PICTURES
from edge.capture.video import VIDEO_SUFFIXES, Video
from edge.config import Config
from edge.config.station import is_endpoint
from edge.errors import EdgeError, WrongCallError
from edge.files import PICTURE_SUFFIXES, pictures_in, printable
from edge.inspection.recipe import read_recipe
from edge.spectra.files import SPECTRUM_SUFFIXES, spectra_in

__all__ = ["SOURCES", "gives_spectra", "is_camera", "open_source"]


def _followed(folder: str, config: Config) -> Source:
    from edge.capture.spectra.follow import FollowedFolder

    return FollowedFolder(folder, config.spectra)


SOURCES: dict[str, Callable[[str, Config], Source]] = {
    "camera": lambda name, config: Camera(name, config.camera),
    "folder": lambda path, config: Folder(path),
    "video": lambda path, config: Video(path),
    "spectra": lambda path, config: SpectrumFiles(path),
    "followed": _followed,
    "sim": lambda name, config: (SimulatedBelt if config.sim.scene == "stills" else SimulatedLine)(config.sim),
}
_CURE = "give a folder of pictures, a video file or sim, spectra, or a camera: camera, camera:1 or /dev/video0"


def open_source(name: str, config: Config) -> Source:
    """The source for a device's name or a path. A camera is not touched until its frames are asked for."""
    return SOURCES[_kind_of(name, config)](name, config)


def gives_spectra(name: str, config: Config) -> bool:
    return _kind_of(name, config) in ("spectra", "followed")


def _kind_of(name: str, config: Config) -> str:
    if is_endpoint(name):  # only a station listens there
        raise EdgeError(f"{name}: {NO_PICTURES}")
    if config.station.follow and name == config.station.source:
        if is_camera(name) or name == "sim" or Path(name).is_file():
            raise WrongCallError(f"{printable(name)}: is no folder; follow the one that the instrument writes to")
        return "followed"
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
    if _holds_spectra(name, config) if path.is_dir() else path.suffix.lower() in SPECTRUM_SUFFIXES:
        return "spectra"
    if path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
        return "folder"
    raise EdgeError(f"{printable(name)}: is not named like a video, a picture or a spectrum; {_CURE}")


def _holds_spectra(folder: str, config: Config) -> bool:
    """Pictures come with box files, and spectra with plots: where there are both, the recipe decides."""
    recipe = config.station.recipe
    if spectra_in(folder):
        return not pictures_in(folder) or (recipe is not None and read_recipe(recipe).task == "spectra")
    return False
