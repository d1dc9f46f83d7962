"""Finding users' pictures, and writing files so that a crash never leaves half of one."""

import errno
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path

from edge.errors import EdgeError

PICTURE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
    | {".avif", ".pgm", ".ppm"}
)
STARTERS = Path(__file__).with_name("recipes")
STARTER_NAMES = ("softwood",)
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*"*[=+\-@])|^(?=[\t\r])""")
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def is_clutter(name: str) -> bool:
    """Whether a file or folder is an operating system's or a tool's, not the user's."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def files_in(folder: str | Path) -> list[str]:
    """Every file of the user's below `folder`, sorted by path, each starting with `folder` as given."""
    return list(_walk(os.fspath(folder), frozenset()))


def pictures_in(folder: str | Path) -> list[str]:
    """Those of `files_in` that are named like pictures."""
    return [path for path in files_in(folder) if Path(path).suffix.lower() in PICTURE_SUFFIXES]


def _walk(folder: str, ancestors: frozenset[Path]) -> Iterator[str]:
    real = Path(folder).resolve()
    if real in ancestors:  # a link back to a folder above
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise EdgeError(f"{printable(folder)}: {error.strerror}; give a folder that you may read") from error
    for entry in entries:
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, ancestors | {real})
        else:
            yield entry.path


def starter_for(path: str | Path) -> Path | None:
    """The file of the recipe that comes with edge under this name, unless there is a file called so."""
    return STARTERS / f"{path}.recipe" if str(path) in STARTER_NAMES and not Path(path).is_file() else None


def printable(path: str | Path) -> str:
    """A path as text that JSON and terminals take, also when its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def write_atomically(path: str | Path, content: bytes, *, durable: bool = True) -> None:
    """Leave either the old file or the whole new one at `path`; if `durable`, also after a power cut."""
    target = Path(path)
    draft = target.parent / f".edge-{secrets.token_hex(6)}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cure = "make room on its disk" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "choose another place"
        raise EdgeError(f"{printable(path)}: cannot be written ({error.strerror}); {cure}") from error


def as_file_name(text: str) -> str:
    """Users' text as one harmless, visible name in a folder."""
    name = (
        re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", text).strip(". ").encode(errors="replace")[:200].decode(errors="ignore")
    )
    return f"_{name}" if not name or is_clutter(name) else name


def as_cell(cell: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula.

    Where the list separator is a semicolon, Excel starts a cell after each one and each line break, quoted or not.
    """
    return _FORMULA.sub("'", cell)
