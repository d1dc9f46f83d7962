"""Finding out before a long job that its result could not be saved."""

import tempfile
from pathlib import Path

from edge.errors import EdgeError
from edge.files import printable


def require_writable(path: str | Path) -> None:
    """Leaves nothing behind, not even the folders that writing would make."""
    try:
        if Path(path).is_dir():
            raise EdgeError(f"{printable(path)}: is a folder; give a file's name")
        tempfile.TemporaryFile(dir=next(folder for folder in Path(path).absolute().parents if folder.exists())).close()
    except OSError as error:
        raise EdgeError(f"{printable(path)}: cannot be written ({error.strerror}); choose another place") from error
