"""One transaction's verdicts, gaps and pictures put into the tables."""

import sqlite3
from dataclasses import dataclass
from typing import Any

import msgspec

from edge.archive import rows, tallies
from edge.archive.database import BLOCK_IDS, number
from edge.archive.inbox import Ended, Missed, Note, Shown, Told, decode_verdict
from edge.archive.packs import Packs
from edge.archive.reading import id_of
from edge.archive.records import as_us
from edge.messages import BusVerdict

_NEVER_CAME = "they never reached the archive"
_ADD_GAP = "INSERT INTO gaps (run, first_seq, last_seq, reason, before_us, after_us, noted_us)"


@dataclass
class _Run:
    id: int
    next_seq: int
    ended: bool
    last_us: int | None


class Batch:
    """Remembers nothing beyond its transaction, so a rollback leaves nothing wrong in memory."""

    def __init__(self, db: sqlite3.Connection, now_us: int) -> None:
        self._db, self._now_us = db, now_us
        self._runs: dict[tuple[str, str], _Run] = {}
        self._kinds: dict[tuple[str, str, str, str | None], tuple[int, list[bytes]]] = {}
        self._rows: list[tuple[Any, ...]] = []
        self._without_open_gap: set[str] = set()

    def write(self, notes: list[Note]) -> None:
        for note in notes:
            if isinstance(note, Told):
                self._add_verdict(note.station, decode_verdict(note.verdict))
            elif isinstance(note, Ended):
                self._run(*note).ended = True
            else:
                self._add_gap(note)
        self._insert_rows()
        self._db.executemany(
            "UPDATE runs SET next_seq = :next_seq, ended = :ended, last_us = :last_us WHERE id = :id",
            map(vars, self._runs.values()),
        )

    def _add_verdict(self, station: str, verdict: BusVerdict) -> None:
        run, seq = self._run(station, verdict.run), verdict.seq
        if seq < run.next_seq:
            if not self._take_from_gap(run, seq):
                return  # it has been stored before
        else:
            if seq > run.next_seq:
                self._add_gap(Missed(station, verdict.run, run.next_seq, seq - 1, _NEVER_CAME))
            run.next_seq, run.last_us = seq + 1, as_us(verdict.time)
            if station not in self._without_open_gap:
                self._db.execute(
                    "UPDATE gaps SET after_us = ? WHERE after_us IS NULL "
                    "AND run IN (SELECT id FROM runs WHERE station = ?)",
                    (run.last_us, station),
                )
                self._without_open_gap.add(station)
        kind, usual = self._kind(station, verdict)
        self._rows.append(rows.as_row(verdict, kind, run.id, usual))

    def _add_gap(self, gap: Missed) -> None:
        run = self._run(gap.station, gap.run)
        if run.ended if gap.last_seq is None else gap.last_seq < run.next_seq:
            return
        if gap.first_seq > run.next_seq:
            self._add_gap(gap._replace(first_seq=run.next_seq, last_seq=gap.first_seq - 1, reason=_NEVER_CAME))
        self._db.execute(
            f"{_ADD_GAP} VALUES (?, ?, ?, ?, ?, NULL, ?)",
            (run.id, run.next_seq, gap.last_seq, gap.reason, run.last_us, self._now_us),
        )
        self._without_open_gap.discard(gap.station)
        if gap.last_seq is None:
            run.ended = True
        else:
            run.next_seq = gap.last_seq + 1

    def _take_from_gap(self, run: _Run, seq: int) -> bool:
        """Whether a late verdict was missing. It then no longer is."""
        gap = number(self._db, "SELECT id FROM gaps WHERE run = ? AND ? BETWEEN first_seq AND last_seq", run.id, seq)
        if gap:
            self._db.execute(
                f"{_ADD_GAP} SELECT run, :seq + 1, last_seq, reason, before_us, after_us, noted_us FROM gaps "
                "WHERE id = :gap AND last_seq > :seq",
                {"seq": seq, "gap": gap},
            )
            self._db.execute("UPDATE gaps SET last_seq = ? WHERE id = ?", (seq - 1, gap))
            self._db.execute("DELETE FROM gaps WHERE id = ? AND last_seq < first_seq", (gap,))
        return bool(gap)

    def _run(self, station: str, name: str) -> _Run:
        key = (station, name)
        if key not in self._runs:
            self._db.execute("INSERT OR IGNORE INTO runs (station, run) VALUES (?, ?)", key)
            query = "SELECT id, next_seq, ended, last_us FROM runs WHERE station = ? AND run = ?"
            self._runs[key] = _Run(*self._db.execute(query, key).fetchone())
        return self._runs[key]

    def _kind(self, station: str, verdict: BusVerdict) -> tuple[int, list[bytes]]:
        key = (station, verdict.recipe, verdict.outcome, verdict.label)
        if key not in self._kinds:
            query = "SELECT id, usual FROM kinds WHERE station = ? AND recipe = ? AND outcome = ? AND label IS ?"
            if not self._db.execute(query, key).fetchone():
                usual = msgspec.msgpack.encode(rows.usual_of(msgspec.structs.replace(verdict, place=None)))
                self._db.execute("INSERT INTO kinds VALUES (NULL, ?, ?, ?, ?, ?)", (*key, usual))
            kind, usual = self._db.execute(query, key).fetchone()
            self._kinds[key] = kind, [msgspec.msgpack.encode(value) for value in msgspec.msgpack.decode(usual)]
        return self._kinds[key]

    def _insert_rows(self) -> None:
        db = self._db
        new = f"id > {number(db, 'SELECT max(id) FROM verdicts')}"
        db.executemany("INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", self._rows)
        index_blocks(db, new)
        tallies.change(db, new, 1)


def index_blocks(db: sqlite3.Connection, where: str) -> None:
    db.execute(
        f"INSERT INTO blocks SELECT id / {BLOCK_IDS}, kind, min(id), max(id), min(time_us), max(time_us) "
        f"FROM verdicts WHERE {where} GROUP BY 1, 2 ON CONFLICT DO UPDATE SET last_id = excluded.last_id, "
        "min_us = min(min_us, excluded.min_us), max_us = max(max_us, excluded.max_us)"
    )
    db.execute(
        f"INSERT INTO run_blocks SELECT run, id / {BLOCK_IDS}, min(seq), max(seq) FROM verdicts WHERE {where} "
        "GROUP BY 1, 2 ON CONFLICT DO UPDATE SET "
        "min_seq = min(min_seq, excluded.min_seq), max_seq = max(max_seq, excluded.max_seq)"
    )


def write_photos(db: sqlite3.Connection, packs: Packs, batch: list[Shown]) -> list[Shown]:
    """Returns those that must wait, for their verdict or for room on the disk."""
    left: list[Shown] = []
    placed: dict[int, Shown] = {}
    for shown in batch:
        if not (entry := id_of(db, shown.station, shown.run, shown.seq)):
            left.append(shown)
        elif not number(db, "SELECT 1 FROM photos WHERE id = ?", entry):
            placed.setdefault(entry, shown)
    for passed in (False, True):
        group = {entry: shown for entry, shown in placed.items() if shown.passed == passed}
        try:
            places = packs.append([shown.photos for shown in group.values()], of_passes=passed)
        except OSError:
            left += group.values()
            continue
        for (entry, shown), place in zip(group.items(), places, strict=True):
            db.execute(
                "INSERT INTO photos SELECT id, kind, time_us, ?, ?, ?, ?, ? FROM verdicts WHERE id = ?",
                (*place, msgspec.json.encode(shown.boxes).decode(), entry),
            )
            if number(db, "SELECT 1 FROM corrections WHERE id = ?", entry):
                keep_photos(db, entry, shown.photos)
        tallies.change(db, f"id IN ({','.join(map(str, group))})", 1, with_photo=True)
    return left


def keep_photos(db: sqlite3.Connection, entry: int, photos: bytes) -> None:
    """Move a corrected part's pictures out of their pack, which will be pruned one day."""
    db.execute("INSERT OR IGNORE INTO kept_photos VALUES (?, ?)", (entry, photos))
    db.execute("UPDATE photos SET pack = NULL WHERE id = ?", (entry,))
