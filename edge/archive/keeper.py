"""The one writer: it commits the inbox in batches, prunes, and gets over a full disk or a damaged file."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from edge.archive import database, reading, writing
from edge.archive.database import number, transaction
from edge.archive.inbox import Inbox
from edge.archive.packs import Packs
from edge.archive.pruning import Pruner
from edge.errors import EdgeError
from edge.files import printable

FAULTS = (sqlite3.Error, OSError, msgspec.DecodeError, zlib.error)
_DAMAGE_SHOWN_S = 86_400.0
_Answer = TypeVar("_Answer")


class Keeper:
    def __init__(self, folder: Path, budget_bytes: int, inbox: Inbox) -> None:
        self._folder, self._inbox = folder, inbox
        self._pruner = Pruner(folder, budget_bytes)
        self._lock = threading.RLock()
        self._opened: tuple[sqlite3.Connection, Packs] | None = None
        self._closed = False
        self._damage: tuple[str, float] | None = None
        self.fault: str | None = None
        self.positions: dict[str, tuple[str, int, bool]] = {}  # by station: the run, its next seq, whether it ended
        for _ in range(2):  # the second time with a new file, if the first was damaged
            with suppress(*FAULTS), self._writing() as (db, packs):
                self._pruner.prune(db, packs)
        with suppress(EdgeError), self.reading() as db:
            self._read_positions(db)

    @property
    def trouble(self) -> str | None:
        damage = self._damage[0] if self._damage and time.monotonic() < self._damage[1] else None
        return self.fault or self._pruner.trouble or damage

    @property
    def used_bytes(self) -> int:
        return self._pruner.used_bytes

    def flush(self) -> bool:
        """Whether all that waited is now stored."""
        with suppress(*FAULTS), self._writing() as (db, packs):
            waiting = len(self._inbox)
            if self.fault:
                db.execute("PRAGMA wal_checkpoint")  # lets the log's room be used again
            while True:
                notes = self._inbox.batch()
                waiting -= len(notes)
                # Pictures are written before their commit, so they must not take the room that a retry needs.
                shown = self._inbox.photos() if waiting <= 0 and not self.fault else []
                if notes or shown:
                    with transaction(db):
                        writing.Batch(db, time.time_ns() // 1000).write(notes)
                        left = writing.write_photos(db, packs, shown)
                    self._inbox.stored(notes)
                    self._inbox.photos_stored(shown, left)
                    self._read_positions(db)
                self._pruner.prune(db, packs)
                self.fault = None
                if waiting <= 0 or not notes:
                    return True
        return False

    def correct(self, entry: int, label: str | None) -> None:
        with self._writing() as (db, _), transaction(db):
            if not number(db, "SELECT 1 FROM verdicts WHERE id = ?", entry):
                raise EdgeError(f"verdict {entry}: is not in the archive, or no longer; choose a more recent one")
            if label is None:
                db.execute("DELETE FROM corrections WHERE id = ?", (entry,))
                return
            db.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?)", (entry, label))
            if photos := reading.photos(db, self._folder, entry):
                writing.keep_photos(db, entry, photos)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        opened = self._opened
        try:
            with ExitStack() as stack:
                if not opened:
                    stack.enter_context(self._lock)
                is_cramped = not (opened or self._opened or self._closed)
                yield stack.enter_context(
                    (database.cramped_snapshot if is_cramped else database.snapshot)(self._folder)
                )
        except FAULTS as error:
            if opened and database.is_damage(error):
                with suppress(*FAULTS), self._lock:
                    if opened is self._opened:  # or another thread has already replaced it
                        self._start_afresh()
            raise EdgeError(self.trouble or f"the archive cannot be read ({error}); check its disk") from error

    def preview(self, read: Callable[[sqlite3.Connection], _Answer]) -> _Answer | None:
        """Read as if what waits were stored, and write nothing: a page that polls must not wear the card.

        None if that cannot be done, or need not be.
        """
        if self.fault or not self._inbox.is_part_of_a_batch:
            return None
        with suppress(*FAULTS), self._writing() as (db, _):
            db.execute("BEGIN")
            try:
                writing.Batch(db, time.time_ns() // 1000).write(self._inbox.batch())
                return read(db)
            finally:
                db.rollback()
        return None

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._disconnect()
            self._closed = True

    @contextmanager
    def _writing(self) -> Iterator[tuple[sqlite3.Connection, Packs]]:
        with self._lock:
            if self._closed:
                raise sqlite3.ProgrammingError("it has been closed")
            try:
                yield self._opened or self._connect()
            except FAULTS as error:
                cause = error.strerror if isinstance(error, OSError) else error
                self.fault = f"The archive cannot be written ({cause}). Free some space on its disk, or check the card."
                if database.is_damage(error):
                    self._start_afresh()
                    self.fault = None
                raise

    def _start_afresh(self) -> None:
        aside = database.set_aside(self._folder)  # before closing, which would write the log into it
        self._disconnect()
        text = f"The archive was damaged, so a new one was begun. The old one is kept in {printable(aside)}."
        self._damage, self.positions = (text, time.monotonic() + _DAMAGE_SHOWN_S), {}
        self._connect()

    def _connect(self) -> tuple[sqlite3.Connection, Packs]:
        db = database.open_to_write(self._folder, self._pruner.log_bytes)
        try:
            self._read_positions(db)
            self._opened = db, Packs(self._folder, self._pruner.pack_bytes, number(db, "SELECT max(pack) FROM photos"))
        except FAULTS:
            db.close()
            raise
        return self._opened

    def _disconnect(self) -> None:
        if self._opened:
            self._opened[0].close()
            self._opened = None

    def _read_positions(self, db: sqlite3.Connection) -> None:
        latest = db.execute("SELECT station, run, next_seq, ended, max(id) FROM runs GROUP BY station")
        self.positions = {station: (run, next_seq, bool(ended)) for station, run, next_seq, ended, _ in latest}
