"""Picture files as a source."""

from collections.abc import Iterator
from pathlib import Path

from edge.capture.source import Frame, Source
from edge.errors import EdgeError
from edge.files import pictures_in, printable
from edge.picture import Picture

_CURE = "give a folder with JPEG, PNG, CSV or such files, or add --follow to wait for an instrument's"


class Folder(Source):
    """The pictures below a folder, or a single one. They stay undecoded, so that the workers share that work."""

    def __init__(self, path: str) -> None:
        self.origin, self.fps = "replay", None
        self._paths = pictures_in(path) if Path(path).is_dir() else [path]
        if not self._paths:
            raise EdgeError(f"{printable(path)}: holds no pictures or spectra; {_CURE}")

    def frames(self) -> Iterator[Frame]:
        return map(Picture.from_file, self._paths)
