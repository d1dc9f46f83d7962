"""Keeping the folder inside its budget, and some of the disk free."""

import shutil
import sqlite3
from pathlib import Path

from edge.archive import tallies
from edge.archive.database import BLOCK_IDS, PAGE_BYTES, number, transaction
from edge.archive.packs import Packs
from edge.archive.records import SECOND_US
from edge.archive.writing import index_blocks

_PHOTOS_SHARE = 0.25  # stays theirs, or a full archive would never again show a reject
_MOST_FREE_BYTES = 500_000_000
_LEAST_BYTES = 64_000_000
_UNCORRECTED = "id NOT IN (SELECT id FROM corrections)"


class Pruner:
    def __init__(self, folder: Path, budget_bytes: int) -> None:
        self._folder, self._budget_bytes = folder, budget_bytes
        self.log_bytes = min(budget_bytes // 16, 4_000_000)
        self.pack_bytes = min(budget_bytes // 64, 16_000_000)
        self._held_at_bytes: int | None = None
        self.used_bytes = 0
        self.trouble: str | None = None

    def prune(self, db: sqlite3.Connection, packs: Packs) -> None:
        limit_bytes = self._limit_bytes(_database_bytes(db) + sum(packs.sizes.values()))
        pruned = False
        while _database_bytes(db) + (photo_bytes := sum(packs.sizes.values())) > limit_bytes:
            if photo_bytes > limit_bytes * _PHOTOS_SHARE or not _prune_verdicts(db, limit_bytes):
                if not packs.sizes:
                    self.trouble = "Corrections alone fill the archive's disk budget. Give it a larger one."
                    break
                _prune_pack(db, packs)
            pruned = True
        self.used_bytes = _database_bytes(db) + sum(packs.sizes.values())
        # Free pages are used again by the next verdicts. Only more than those need soon are given back.
        if pruned and number(db, "PRAGMA freelist_count") * PAGE_BYTES > self.log_bytes:
            db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def _limit_bytes(self, used_bytes: int) -> int:
        """On a disk that is short of room it stops growing, but does not give up its past to what filled the disk."""
        disk = shutil.disk_usage(self._folder)
        limit_bytes = self._budget_bytes - 3 * self.log_bytes  # the log, free pages, and the batch being written
        if disk.free >= min(disk.total // 10, _MOST_FREE_BYTES):
            self._held_at_bytes = self.trouble = None
            return limit_bytes
        self._held_at_bytes = self._held_at_bytes or max(used_bytes, min(disk.total // 2, _LEAST_BYTES))
        self.trouble = "The disk is nearly full, so new records replace the oldest. Free some space on it."
        return min(limit_bytes, self._held_at_bytes)


def _database_bytes(db: sqlite3.Connection) -> int:
    return (number(db, "PRAGMA page_count") - number(db, "PRAGMA freelist_count")) * PAGE_BYTES


def _prune_pack(db: sqlite3.Connection, packs: Packs) -> None:
    pack = packs.next_to_prune()
    with transaction(db):
        _forget_photos(db, f"pack = {pack}")
    packs.remove(pack)


def _prune_verdicts(db: sqlite3.Connection, limit_bytes: int) -> bool:
    """The oldest stored, whatever their clock said. The newest always stays, so no id is given out twice."""
    last = number(db, "SELECT max(id) FROM verdicts")
    oldest = f"SELECT id FROM verdicts WHERE id < {last} AND {_UNCORRECTED} ORDER BY id LIMIT ?"
    step = min(max(limit_bytes // 10_000, 50), 4 * BLOCK_IDS)
    first, end = db.execute(f"SELECT min(id), max(id) FROM ({oldest})", (step,)).fetchone()
    if first is None:
        return False
    doomed = f"id BETWEEN {first} AND {end} AND {_UNCORRECTED}"
    with transaction(db):
        _forget_photos(db, doomed)
        _note(db, "verdicts", doomed)
        tallies.change(db, doomed, -1)
        db.execute(f"DELETE FROM verdicts WHERE {doomed}")
        blocks = f"block BETWEEN {first // BLOCK_IDS} AND {end // BLOCK_IDS}"
        ids = f"id BETWEEN {first // BLOCK_IDS * BLOCK_IDS} AND {(end // BLOCK_IDS + 1) * BLOCK_IDS - 1}"
        db.execute(f"DELETE FROM blocks WHERE {blocks}")
        db.execute(f"DELETE FROM run_blocks WHERE {blocks}")
        index_blocks(db, ids)
    return True


def _forget_photos(db: sqlite3.Connection, where: str) -> None:
    _note(db, "photos", where)
    tallies.change(db, f"id IN (SELECT id FROM photos WHERE {where})", -1, with_photo=True)
    db.execute(f"DELETE FROM kept_photos WHERE id IN (SELECT id FROM photos WHERE {where})")
    db.execute(f"DELETE FROM photos WHERE {where}")


def _note(db: sqlite3.Connection, table: str, where: str) -> None:
    db.execute(
        f"INSERT INTO pruned SELECT '{table}', time_us / {3600 * SECOND_US}, "
        "(SELECT station FROM kinds WHERE kinds.id = kind), count(*), min(time_us), max(time_us) "
        f"FROM {table} WHERE {where} GROUP BY 2, 3 ON CONFLICT DO UPDATE SET count = count + excluded.count, "
        "min_us = min(min_us, excluded.min_us), max_us = max(max_us, excluded.max_us)"
    )
