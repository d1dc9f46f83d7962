"""Pictures, appended to a few large files: written once, with one sync a commit, and pruned a file at a time."""

import os
import zlib
from pathlib import Path

from edge.archive.database import PHOTOS_NAME

Place = tuple[int, int, int, int]  # the pack, the start in it, the size and the CRC-32


def _path(folder: Path, pack: int) -> Path:
    return folder / PHOTOS_NAME / f"{pack:08d}.pack"


def read(folder: Path, pack: int, start: int, size: int, crc: int) -> bytes | None:
    """None if it has just been pruned, or is damaged."""
    try:
        with _path(folder, pack).open("rb") as file:
            content = os.pread(file.fileno(), size, start)
    except OSError:
        return None
    return content if zlib.crc32(content) == crc else None


class Packs:
    """Odd packs hold the pictures of passes, even ones the others."""

    def __init__(self, folder: Path, pack_bytes: int, last_known: int) -> None:
        self._folder, self._pack_bytes, self._last = folder, pack_bytes, last_known
        paths = (folder / PHOTOS_NAME).glob("[0-9]" * 8 + ".pack")
        self.sizes = {int(path.stem): path.stat().st_size for path in sorted(paths)}

    def append(self, contents: list[bytes], *, of_passes: bool) -> list[Place]:
        """Durable on return."""
        places: list[Place] = []
        while len(places) < len(contents):
            pack = self._open_pack(of_passes)
            path = _path(self._folder, pack)
            path.parent.mkdir(exist_ok=True)
            is_new = not path.exists()
            with path.open("ab") as file:
                self.sizes[pack] = file.tell()
                for content in contents[len(places) :]:
                    places.append((pack, file.tell(), len(content), zlib.crc32(content)))
                    self.sizes[pack] += len(content)
                    file.write(content)
                    if self.sizes[pack] >= self._pack_bytes:
                        break
                file.flush()
                os.fsync(file.fileno())
            if is_new:
                _sync_names(path.parent)
        return places

    def next_to_prune(self) -> int:
        """Passes first, but for their newest pack: a trial of a new recipe needs some good parts."""
        passes = [pack for pack in self.sizes if pack % 2]
        return min(passes) if len(passes) > 1 else min(self.sizes)

    def remove(self, pack: int) -> None:
        _path(self._folder, pack).unlink(missing_ok=True)
        del self.sizes[pack]

    def _open_pack(self, of_passes: bool) -> int:
        newest = max((pack for pack in self.sizes if pack % 2 == of_passes), default=None)
        if newest is not None and self.sizes[newest] < self._pack_bytes:
            return newest
        self._last = max([self._last, *self.sizes]) + 1
        self._last += self._last % 2 != of_passes
        return self._last


def _sync_names(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
