"""The archive as its users see it."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Self

import msgspec

from edge.archive import database, export, reading
from edge.archive.inbox import Ended, Inbox, Missed
from edge.archive.keeper import FAULTS, Keeper
from edge.archive.reading import LAST_ID
from edge.archive.records import Entry, Filter, Gap, Score, Summary
from edge.archive.summary import summary
from edge.commands import Photo
from edge.errors import EdgeError, WrongCallError
from edge.messages import BusVerdict

DEFAULT_BUDGET_BYTES = 4_000_000_000
_LEAST_BUDGET_BYTES = 1_000_000
_MOST_BUCKETS = 2000
_CSV_PAGE = 1000
_EVERYTHING = Filter()


class Archive:
    """Thread-safe. The methods down to `has_ended` never wait for the disk or raise; the others belong in a thread.

    Every answer includes all that was added before it was asked for, unless the disk is full.
    """

    def __init__(
        self,
        folder: str | Path,
        budget_bytes: int = DEFAULT_BUDGET_BYTES,
        *,
        commit_s: float = 5.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if budget_bytes < _LEAST_BUDGET_BYTES:
            raise WrongCallError(f"the archive's budget: {budget_bytes} bytes are too few; give it 1 MB or more")
        self.folder, self.budget_bytes, self._commit_s = Path(folder), budget_bytes, commit_s
        self._inbox, self._closing = Inbox(clock), threading.Event()
        self._lock = database.lock(self.folder)
        try:
            self._keeper = Keeper(self.folder, budget_bytes, self._inbox)
        except BaseException:
            os.close(self._lock)
            raise
        self._thread = threading.Thread(target=self._keep, name="archive", daemon=True)
        self._thread.start()

    def add(self, station: str, verdict: BusVerdict) -> None:
        """Adding twice is harmless. A `seq` that was skipped becomes a gap."""
        self._inbox.add_verdict(station, verdict)

    def add_gap(self, station: str, run: str, first_seq: int, last_seq: int | None, reason: str) -> None:
        """`last_seq` is None for the rest of a run. That is no gap if the run is known to have ended."""
        self._inbox.add(Missed(station, run, min(first_seq, LAST_ID), last_seq and min(last_seq, LAST_ID), reason))

    def end_run(self, station: str, run: str) -> None:
        """Note that every verdict of this run has been added, or its gap."""
        self._inbox.add(Ended(station, run))

    def wants_photos(self, station: str, verdict: BusVerdict) -> bool:
        """Ask once for each part: a yes to a pass uses up that sample."""
        return not self._keeper.fault and self._inbox.wants_photos(station, verdict)

    def add_photos(self, station: str, verdict: BusVerdict, photos: list[Photo]) -> None:
        """They may come a little before their verdict is added."""
        self._inbox.add_photos(station, verdict, photos)

    @property
    def has_room(self) -> bool:
        return self._inbox.has_room

    @property
    def trouble(self) -> str | None:
        if not self._thread.is_alive() and not self._closing.is_set():
            return "The archive has stopped writing, for a cause that the display's log shows. Start the display again."
        return self._keeper.trouble

    @property
    def used_bytes(self) -> int:
        """Of the budget, as of the last commit."""
        return self._keeper.used_bytes

    def position(self, station: str) -> tuple[str, int] | None:
        """The latest run, and the `seq` under which each of its verdicts is durably stored, or its gap."""
        position = self._keeper.positions.get(station)
        return position[:2] if position else None

    def has_ended(self, station: str) -> bool:
        """Whether the run of `position` is known to be over."""
        return self._keeper.positions.get(station, ("", 0, False))[2]

    def flush(self) -> bool:
        """Store what waits now. False if the disk does not take it."""
        return self._keeper.flush()

    def entries(
        self, filter: Filter = _EVERYTHING, before: int | None = None, limit: int = 50, *, fresh: bool = True
    ) -> tuple[list[Entry], int | None]:
        """The last stored first, and the `before` of the next page if there is one.

        Whoever polls should not ask for `fresh` ones, which cost a commit; the others are up to `commit_s` old.
        """
        limit = max(limit, 1)
        with self._reading(fresh=fresh and before is None) as db:
            end = LAST_ID if before is None else _bounded(before)
            ids = reading.ids(db, filter, reading.kinds_of(db, filter), 0, end, _bounded(limit) + 1)
            return reading.entries(db, ids[:limit]), ids[limit - 1] if len(ids) > limit else None

    def entry(self, id: int) -> Entry | None:
        with self._reading() as db:
            return next(iter(reading.entries(db, [_bounded(id)])), None)

    def find(self, station: str, run: str, seq: int) -> Entry | None:
        with self._reading() as db:
            return next(iter(reading.entries(db, [reading.id_of(db, station, run, min(max(seq, -1), LAST_ID))])), None)

    def photos(self, id: int) -> list[Photo]:
        for fresh in (False, True):  # a page of thumbnails needs no commit for each
            with self._reading(fresh=fresh) as db:
                if content := reading.photos(db, self.folder, _bounded(id)):
                    return msgspec.msgpack.decode(content, type=list[Photo])
        return []

    def summary(self, filter: Filter = _EVERYTHING, buckets: int = 60) -> Summary:
        """With at most this many buckets, of a round width. The first and last are cut to the filter's time."""
        read = partial(summary, wanted=filter, buckets=min(max(buckets, 1), _MOST_BUCKETS))
        if not filter.with_photo and (previewed := self._keeper.preview(read)):
            return previewed
        with self._reading(fresh=filter.with_photo or bool(len(self._inbox))) as db:
            return read(db)

    def gaps(self, filter: Filter = _EVERYTHING) -> list[Gap]:
        """Those of the filter's station that touch its time, newest first."""
        with self._reading() as db:
            return reading.gaps(db, filter)

    def origins(self, period: Filter = _EVERYTHING) -> list[str]:
        with self._reading(fresh=False) as db:
            return reading.origins(db, period)

    def labels(self) -> list[str]:
        with self._reading() as db:
            return [row[0] for row in db.execute("SELECT DISTINCT label FROM kinds WHERE label NOT NULL ORDER BY 1")]

    def stations(self) -> list[str]:
        with self._reading() as db:
            return [row[0] for row in db.execute("SELECT DISTINCT station FROM runs ORDER BY 1")]

    def scores(self, station: str, recipe_ids: Iterable[str], limit: int) -> list[Score]:
        """The latest by these recipes, newest first."""
        with self._reading() as db:
            return reading.scores(db, station, set(recipe_ids), _bounded(limit))

    def csv_rows(self, filter: Filter = _EVERYTHING) -> Iterator[str]:
        """Oldest first. Any thread may take the next one, and a stalled download holds nothing open."""
        return export.csv_rows(self._oldest_first(filter))

    def correct(self, id: int, label: str | None) -> None:
        """Durable on return. None takes a correction back."""
        try:
            self._keeper.correct(_bounded(id), label)
        except FAULTS as error:
            raise EdgeError(f"the correction was not saved ({error}); free some disk space and try again") from error

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._inbox.due.set()
            self._thread.join()
            self._keeper.close()
            os.close(self._lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep(self) -> None:
        while not self._closing.is_set():
            self._inbox.due.wait(self._commit_s)
            self._inbox.due.clear()
            if not self._keeper.flush():
                self._closing.wait(self._commit_s)

    def _oldest_first(self, filter: Filter) -> Iterator[Entry]:
        with self._reading() as db:
            after, end = 0, database.number(db, "SELECT max(id) FROM verdicts") + 1
            kinds = reading.kinds_of(db, filter)
        while True:
            with self._reading(fresh=False) as db:
                page = reading.entries(db, reading.ids(db, filter, kinds, after, end, _CSV_PAGE, "ASC"), "ASC")
            yield from page
            if len(page) < _CSV_PAGE:
                return
            after = page[-1].id

    def _reading(self, *, fresh: bool = True) -> AbstractContextManager[sqlite3.Connection]:
        if fresh and not self._keeper.fault and (len(self._inbox) or self._inbox.photos()):
            self._keeper.flush()
        return self._keeper.reading()


def _bounded(number: int) -> int:
    """Inside what SQLite takes."""
    return min(max(number, 0), LAST_ID)
