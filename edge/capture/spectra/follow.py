"""A folder that an instrument's software writes to, as a source."""

import heapq
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from edge.capture.source import Outage, Unreadable
from edge.capture.spectra.bookmark import Bookmark, News, bookmark_at_end, news_in
from edge.capture.spectra.source import TICK_S, Reading, SpectraSource
from edge.capture.spectra.tree import Stamp, Tree
from edge.capture.spectra.writers import Writers, open_for_writing
from edge.config.spectra import SpectraConfig
from edge.errors import EdgeError
from edge.files import printable

_CLOSED_S = 0.05  # some programs close a file and open it again at once
_PATIENCE_S = 2.0  # beyond settling, for a file that looks unfinished
_PRIMED = 8  # of the newest old files, whose content is noted, so that rows added to them are told from a rewriting
_REMEMBERED = 100_000  # states of files that have gone, in case they were only moved


@dataclass
class _Change:
    stamp: Stamp
    first_s: float
    last_s: float
    peeked: bool = False  # at the rows that are whole, while the file was unfinished
    caught_up: bool = False  # and there was nothing else in it
    news: News | None = None


class FollowedFolder(SpectraSource):
    """Gives what is written from now on, once it is whole."""

    def __init__(self, folder: str, settings: SpectraConfig) -> None:
        self.origin, self.fps, self.name = "live", None, printable(folder)
        self._folder, self._settle_s = folder, settings.settle_ms / 1000
        real = Path(folder).resolve()
        self._mount = next(each for each in (real, *real.parents) if os.path.ismount(each))
        if trouble := self._trouble():
            raise EdgeError(trouble)
        self._writers = Writers()
        self._tree = Tree(folder, self._writers.watch)
        self._changes: dict[str, _Change] = {}
        self._open_files: set[str] | None = None
        self._usual_points = 0
        files = self._tree.files
        self._bookmarks = {path: Bookmark(stamp) for path, stamp in files.items()}
        self._known = {mark.stamp: mark for mark in self._bookmarks.values()}
        for path in heapq.nlargest(_PRIMED, files, key=files.__getitem__):
            self._note(path, bookmark_at_end(path, files[path]))

    def close(self) -> None:
        self._writers.close()

    def readings(self, halted: Event) -> Iterator[Reading | Outage | None]:
        while not halted.is_set():
            touched = self._writers.wait(TICK_S)
            if trouble := self._trouble():
                yield Outage(self.name, trouble)
                continue
            self._take_in(self._tree.changes(touched))
            self._open_files, looked_s = None, time.monotonic()
            for path, change in list(self._changes.items()):
                if news := self._news(path, change, looked_s):
                    self._note(path, news.bookmark)
                    change.caught_up = news.bookmark.done == change.stamp.size
                    if news.spectra:
                        yield Reading(news.spectra, change.first_s)
                        change.first_s = looked_s
                if path in self._changes and not change.caught_up and looked_s - change.first_s < self._longest_s:
                    break  # later files keep their place behind it
            yield None

    @property
    def _longest_s(self) -> float:
        return self._settle_s + _PATIENCE_S

    def _trouble(self) -> str | None:
        try:
            os.scandir(self._folder).close()
        except OSError as error:
            return f"{self.name}: {error.strerror}; the station follows the folder that the instrument writes to"
        return None if os.path.ismount(self._mount) else f"{printable(self._mount)}: is not mounted; mount it again"

    def _take_in(self, changes: dict[str, Stamp | None]) -> None:
        now_s, has_closed = time.monotonic(), self._writers.has_closed
        for path, stamp in changes.items():
            before = self._bookmarks.get(path)
            if stamp is None:
                self._changes.pop(path, None)
                self._bookmarks.pop(path, None)
            elif stamp.size and (moved := self._known.get(stamp)):
                self._changes.pop(path, None)
                self._bookmarks[path] = moved
            elif before and before.stamp[:2] == stamp[:2] and path not in has_closed:  # a share was mounted again
                self._note(path, before._replace(stamp=stamp))
            else:
                waiting = self._changes.get(path)
                first_s = waiting.first_s if waiting and not waiting.caught_up else now_s
                self._changes[path] = _Change(stamp, first_s, now_s)
        for path in [path for path, closed in has_closed.items() if closed and path not in self._changes]:
            del has_closed[path]

    def _news(self, path: str, change: _Change, looked_s: float) -> News | None:
        quiet_s, bookmark = looked_s - change.last_s, self._bookmarks.get(path)
        if not self._is_finished(path, quiet_s):
            if change.peeked or looked_s - change.first_s < _CLOSED_S:
                return None
            change.peeked = True
            return news_in(path, change.stamp, bookmark, finished=False)
        if change.caught_up:
            del self._changes[path]
            return None
        change.news = news = change.news or news_in(path, change.stamp, bookmark, finished=True)
        if news is None:
            change.last_s = looked_s
            return None
        if self._looks_unfinished(news) and quiet_s < self._longest_s:
            return None
        if isinstance(news.spectra, Unreadable):  # once more, since its writer may have had it locked
            news = news_in(path, change.stamp, bookmark, finished=True) or news
        if news.spectra and not isinstance(news.spectra, Unreadable):
            self._usual_points = len(news.spectra.wavelengths_nm)
        del self._changes[path]
        return news

    def _is_finished(self, path: str, quiet_s: float) -> bool:
        has_closed = self._writers.has_closed.get(path)
        if has_closed:
            return quiet_s >= min(_CLOSED_S, self._settle_s)
        if has_closed is False or quiet_s < self._settle_s:
            return False
        if self._open_files is None:
            self._open_files = open_for_writing()
        return os.path.realpath(path) not in self._open_files

    def _looks_unfinished(self, news: News) -> bool:
        if (spectra := news.spectra) is None or isinstance(spectra, Unreadable):
            return spectra is not None
        return len(spectra.sources) - 1 in spectra.faults or len(spectra.wavelengths_nm) < self._usual_points

    def _note(self, path: str, bookmark: Bookmark) -> None:
        self._bookmarks[path] = self._known[bookmark.stamp] = bookmark
        if len(self._known) > 2 * (len(self._bookmarks) + _REMEMBERED):
            latest = list(self._known.values())[-_REMEMBERED:]
            self._known = {mark.stamp: mark for mark in (*latest, *self._bookmarks.values())}
