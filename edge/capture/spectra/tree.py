"""Noticing which spectrum files below a folder have changed, at a cost that hardly grows with the old ones."""
# A Path for each of 100,000 files costs more than the rest together.
# ruff: noqa: PTH114, PTH116, PTH118, PTH119, PTH122

import heapq
import os
import re
import stat
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from edge.files import is_clutter
from edge.spectra.files import SPECTRUM_SUFFIXES

_RECENT = 32  # files, and as many folders, that are looked at each time
_OTHERS = 100  # the rest take turns
_COARSE_S = 2.5  # a folder's time may not show a second change within this long
_LISTING_SHARE = 0.25  # of the time, at most
_DRAFT = re.compile(r"^~|^readme\b|\.(tmp|temp|part|partial)\.[^.]*$", re.IGNORECASE)


class Stamp(NamedTuple):
    """One state of a file. Moving the file keeps it."""

    modified_ns: int
    size: int
    inode: int


class Tree:
    def __init__(self, root: str, watch: Callable[[str], None]) -> None:
        self._root, self._watch = root, watch
        self.files: dict[str, Stamp] = {}
        self._folders: dict[str, tuple[Stamp, dict[str, int]]] = {}  # with each name's inode
        self._to_list: dict[str, tuple[float, float]] = {}  # from when, and until when
        self._turns: deque[str] = deque()
        self._changed: dict[str, Stamp | None] = {}
        self._recent_files: dict[str, None] = {}
        self._recent_folders: dict[str, None] = {}
        self._look_at(root)
        self._recent_files = dict.fromkeys(reversed(heapq.nlargest(_RECENT, self.files, key=self.files.__getitem__)))
        newest = heapq.nlargest(_RECENT, self._folders, key=lambda folder: self._folders[folder][0])
        self._recent_folders, self._changed = dict.fromkeys(reversed(newest)), {}

    def changes(self, touched: list[str]) -> dict[str, Stamp | None]:
        """The files that are new, changed or (None) gone: those `touched` in that order, then the oldest first."""
        for path in touched:
            if not is_clutter(os.path.basename(path)):
                self._look_at(path)
        told, self._changed = self._changed, {}
        if not self._turns:
            self._turns.extend((*self._folders, *self.files))
        others = [self._turns.popleft() for _ in range(min(_OTHERS, len(self._turns)))]
        for path in dict.fromkeys((self._root, *self._recent_folders, *self._recent_files, *others)):
            self._look_at(path)
        for folder, (from_s, _) in list(self._to_list.items()):
            if from_s <= time.monotonic() and folder in self._folders:
                self._list(folder)
        found, self._changed = self._changed, {}
        return told | dict(sorted(found.items(), key=lambda each: (each[1].modified_ns if each[1] else 0, each[0])))

    def _look_at(self, path: str) -> None:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            self._forget(path)
            return
        except OSError:  # a share's hiccup does not make its files new
            return
        stamp = Stamp(found.st_mtime_ns, found.st_size, found.st_ino)
        if stat.S_ISDIR(found.st_mode):
            self._look_at_folder(path, stamp)
        elif self.files.get(path) != stamp and stat.S_ISREG(found.st_mode) and _is_wanted(os.path.basename(path)):
            self.files[path] = self._changed[path] = stamp
            _put_last(self._recent_files, path)

    def _look_at_folder(self, folder: str, stamp: Stamp) -> None:
        before, names = self._folders.get(folder, (None, {}))
        if stamp == before or (folder != self._root and os.path.islink(folder)):
            return
        self._folders[folder] = stamp, names
        self._to_list[folder] = self._to_list.get(folder, (0.0, 0.0))[0], time.monotonic() + _COARSE_S
        _put_last(self._recent_folders, folder)
        self._watch(folder)
        if before is None:
            self._list(folder)

    def _list(self, folder: str) -> None:
        (stamp, before), began_s = self._folders[folder], time.monotonic()
        with suppress(OSError), os.scandir(folder) as entries:
            names = {entry.name: entry.inode() for entry in entries}
            self._folders[folder], listed_s = (stamp, names), time.monotonic()
            if began_s > self._to_list[folder][1]:
                del self._to_list[folder]
            else:
                self._to_list[folder] = began_s + (listed_s - began_s) / _LISTING_SHARE, self._to_list[folder][1]
            if names != before:
                replaced = [name for name, inode in names.items() if before.get(name) != inode]
                for name in (*replaced, *(before.keys() - names.keys())):
                    if not is_clutter(name):
                        self._look_at(os.path.join(folder, name))

    def _forget(self, path: str) -> None:
        if self.files.pop(path, None):
            self._changed[path] = None
        elif path in self._folders:
            self._to_list.pop(path, None)
            for name in self._folders.pop(path)[1]:
                self._forget(os.path.join(path, name))


def _is_wanted(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SPECTRUM_SUFFIXES and not _DRAFT.search(name)


def _put_last(recent: dict[str, None], path: str) -> None:
    recent.pop(path, None)
    recent[path] = None
    if len(recent) > _RECENT:
        del recent[next(iter(recent))]
