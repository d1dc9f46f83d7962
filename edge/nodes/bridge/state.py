"""How far the bridge has come with each station, kept over a restart."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.bus.sequence import Position
from edge.errors import EdgeError
from edge.files import printable, write_atomically


class _State(Struct):
    version: Literal[1]  # of the spool's files too
    positions: dict[str, Position]  # by endpoint


class StateFile:
    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, b""
        self.positions: dict[str, Position] = {}
        try:
            self.positions = msgspec.json.decode(path.read_bytes(), type=_State).positions
        except FileNotFoundError:
            pass
        except (OSError, ValueError, msgspec.DecodeError) as error:
            cure = "remove it, and the bridge sends again all that the stations still have"
            raise EdgeError(f"{printable(path)}: is damaged, or from a newer release ({error}); {cure}") from error

    def save(self) -> None:
        if (content := msgspec.json.encode(_State(1, self.positions))) != self._saved:
            write_atomically(self._path, content)
            self._saved = content


@contextmanager
def claim(folder: Path) -> Iterator[StateFile]:
    """The state in `folder`, for this bridge alone."""
    cure = "give another folder with --state"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise EdgeError(f"{printable(folder)}: cannot be written ({error.strerror}); {cure}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise EdgeError(f"{printable(folder)}: another bridge is using it; stop that one, or {cure}") from error
        yield StateFile(folder / "state.json")
