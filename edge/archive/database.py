"""The folder and its database file: the format, the lock, opening, and setting a damaged one aside."""

import fcntl
import itertools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.errors import EdgeError
from edge.files import printable

FORMAT = 1
FILE_NAME = "verdicts.sqlite"
PHOTOS_NAME = "photos"
PAGE_BYTES = 4096
BLOCK_IDS = 2048

# `verdicts` has no index: one by label would rewrite a page for each label at every commit. `blocks` and `run_blocks`
# say which stretches of ids are worth reading, and like `tallies` they grow only at their ends.
_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (id INTEGER PRIMARY KEY, station TEXT NOT NULL, run TEXT NOT NULL, next_seq INT NOT NULL DEFAULT 0,
    ended INT NOT NULL DEFAULT 0, last_us INT, UNIQUE (station, run));
CREATE TABLE kinds (id INTEGER PRIMARY KEY, station TEXT NOT NULL, recipe TEXT NOT NULL, outcome TEXT NOT NULL,
    label TEXT, usual BLOB NOT NULL);
CREATE INDEX kinds_by_name ON kinds (station, recipe, outcome, label);
CREATE TABLE verdicts (id INTEGER PRIMARY KEY, kind INT NOT NULL, time_us INT NOT NULL, run INT NOT NULL,
    seq INT NOT NULL, latency_ms REAL, score REAL, defect_labels TEXT, rest BLOB NOT NULL, defects BLOB);
CREATE TABLE blocks (block INT, kind INT, first_id INT, last_id INT, min_us INT, max_us INT,
    PRIMARY KEY (block, kind)) WITHOUT ROWID;
CREATE TABLE run_blocks (run INT, block INT, min_seq INT, max_seq INT, PRIMARY KEY (run, block)) WITHOUT ROWID;
CREATE TABLE tallies (with_photo INT, unit_s INT, slot INT, kind INT, defect TEXT, count INT, sum_ms REAL, max_ms REAL,
    PRIMARY KEY (with_photo, unit_s, slot, kind, defect)) WITHOUT ROWID;
CREATE TABLE photos (id INTEGER PRIMARY KEY, kind INT NOT NULL, time_us INT NOT NULL, pack INT, start INT, size INT,
    crc INT, boxes TEXT NOT NULL);
CREATE TABLE corrections (id INTEGER PRIMARY KEY, label TEXT NOT NULL);
CREATE TABLE kept_photos (id INTEGER PRIMARY KEY, photos BLOB NOT NULL);
CREATE TABLE gaps (id INTEGER PRIMARY KEY, run INT NOT NULL, first_seq INT NOT NULL, last_seq INT, reason TEXT NOT NULL,
    before_us INT, after_us INT, noted_us INT NOT NULL);
CREATE INDEX open_gaps ON gaps (run) WHERE after_us IS NULL;
CREATE TABLE pruned (what TEXT, hour INT, station TEXT, count INT, min_us INT, max_us INT,
    PRIMARY KEY (what, hour, station)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def lock(folder: Path) -> int:
    """A descriptor that keeps other displays out until it is closed, or this process dies."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise EdgeError(f"{printable(folder)}: cannot hold the archive ({error.strerror}); choose another") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        raise EdgeError(
            f"{printable(folder)}: another display is using this archive; stop it, or give this one its own --data"
        ) from error
    return descriptor


def open_to_write(folder: Path, log_bytes: int) -> sqlite3.Connection:
    path = folder / FILE_NAME
    if path.exists():
        with path.open("rb") as file:  # not through SQLite, which would tidy a newer program's files
            header = file.read(64)
        if header.startswith(b"SQLite format 3\0"):
            _refuse_newer(path, int.from_bytes(header[60:]))
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        version = number(db, "PRAGMA user_version")
        _refuse_newer(path, version)
        if version == 0:
            db.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; {_SCHEMA}")
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
            "PRAGMA secure_delete = OFF; PRAGMA cache_size = -8000;"
            f"PRAGMA wal_autocheckpoint = {log_bytes // PAGE_BYTES}; PRAGMA journal_size_limit = {log_bytes};"
        )
    except BaseException:
        db.close()
        raise
    return db


def _refuse_newer(path: Path, version: int) -> None:
    if version > FORMAT:
        raise EdgeError(
            f"{printable(path)}: has archive format {version}, and this edge knows {FORMAT}; "
            "update edge, or give another --data"
        )


@contextmanager
def snapshot(folder: Path) -> Iterator[sqlite3.Connection]:
    """A reader of its own, which sees one state of the archive and holds up nobody."""
    uri = f"{(folder / FILE_NAME).absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
        db.executescript("PRAGMA temp_store = MEMORY; BEGIN")
        yield db


@contextmanager
def cramped_snapshot(folder: Path) -> Iterator[sqlite3.Connection]:
    """The one reader on a disk too full for the file that connections share, or for a new archive's tables."""
    path = folder / FILE_NAME
    is_new = not path.exists() or not path.stat().st_size
    with closing(sqlite3.connect(":memory:" if is_new else path, isolation_level=None)) as db:
        db.executescript(_SCHEMA if is_new else "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY")
        yield db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def number(db: sqlite3.Connection, query: str, *values: object) -> int:
    """The first column of the first row, or 0 if there is none."""
    row = db.execute(query, values).fetchone()
    return (row and row[0]) or 0


def is_damage(error: Exception) -> bool:
    return (getattr(error, "sqlite_errorcode", 0) & 0xFF) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(folder: Path) -> Path:
    """Move the database and its pictures into a new folder beside them."""
    aside = next(path for count in itertools.count(1) if not (path := folder / f"damaged-{count}").exists())
    aside.mkdir()
    for name in (PHOTOS_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", f"{FILE_NAME}-journal", FILE_NAME):
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    return aside
