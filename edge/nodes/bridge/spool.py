"""Letters that the broker has not taken yet: in memory until they are saved, then in numbered files."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from edge.errors import EdgeError
from edge.files import printable, write_atomically
from edge.nodes.bridge.letters import Letter

_BATCH_LETTERS = 1000  # well under the 65,535 that MQTT can have under way
_MOST_UNSAVED = 20_000  # in memory, while the disk takes none
_BLOCK_BYTES = 4096  # the least that a file takes on the disk


class Spool:
    """Hands its letters out oldest first, one batch at a time."""

    def __init__(self, folder: Path, most_bytes: int, warn: Callable[[str], None]) -> None:
        self._folder, self._free_bytes, self._warn = folder, most_bytes, warn
        self._files: deque[tuple[Path, int]] = deque()
        self._fresh: list[Letter] = []
        self._unsaved_batch: list[Letter] = []  # handed out straight from memory
        self.fault: str | None = None  # why the last save failed
        for path in sorted(folder.glob("[0-9]" * 12 + ".json")):
            self._keep(path, path.stat().st_size)

    @property
    def is_full(self) -> bool:
        return self._free_bytes <= 0 or len(self._fresh) >= _MOST_UNSAVED

    @property
    def is_empty(self) -> bool:
        return not (self._files or self._fresh or self._unsaved_batch)

    def add(self, letter: Letter) -> None:
        self._fresh.append(letter)
        if len(self._fresh) >= _BATCH_LETTERS and not self.fault:
            self.save()

    def next_batch(self) -> list[Letter]:
        """Unless it is empty, call `batch_taken` before asking again."""
        while self._files:
            path, _ = self._files[0]
            try:
                if batch := msgspec.json.decode(path.read_bytes(), type=list[Letter]):
                    return batch
            except OSError as error:
                raise EdgeError(f"{printable(path)}: {error.strerror}; let this user read it, or remove it") from error
            except (ValueError, msgspec.DecodeError):
                self._warn(f"{printable(path)}: is damaged, and its verdicts are lost; check the disk")
            self.batch_taken()
        self._unsaved_batch, self._fresh = self._fresh[:_BATCH_LETTERS], self._fresh[_BATCH_LETTERS:]
        return self._unsaved_batch

    def batch_taken(self) -> None:
        if self._unsaved_batch:
            self._unsaved_batch = []
        else:
            path, size_bytes = self._files.popleft()
            path.unlink(missing_ok=True)
            self._free_bytes += size_bytes

    def save(self) -> bool:
        """Whether every letter is on the disk now. Those that are not can still be handed out."""
        for letters in filter(None, (self._unsaved_batch, self._fresh)):
            number = int(self._files[-1][0].stem) + 1 if self._files else 0
            path, content = self._folder / f"{number:012}.json", msgspec.json.encode(letters)
            try:
                write_atomically(path, content)
            except EdgeError as error:
                self.fault = str(error)
                return False
            self._keep(path, len(content))
            self._unsaved_batch, self._fresh = [], [] if letters is self._fresh else self._fresh
        self.fault = None
        return True

    def _keep(self, path: Path, size_bytes: int) -> None:
        self._files.append((path, max(size_bytes, _BLOCK_BYTES)))
        self._free_bytes -= self._files[-1][1]
