"""How far a file has been judged, and what is new in it since."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from edge.capture.source import Unreadable
from edge.capture.spectra.source import read_or_excuse, rows_of
from edge.capture.spectra.tree import Stamp
from edge.errors import EdgeError
from edge.files import printable
from edge.spectra.files import TABLE_SUFFIXES
from edge.spectra.files.header import header_in
from edge.spectra.files.text import MAX_TITLE_LINES
from edge.spectra.spectrum import Spectra

_TEXT_TABLES = TABLE_SUFFIXES - {".xlsx"}
_LONGEST_LINE = 2**20
_TAIL_BYTES = 1024
_BLANK = b" \t\r,;"


class Bookmark(NamedTuple):
    stamp: Stamp
    is_table: bool = False  # of text, with a spectrum a line, so that new lines can be read alone
    done: int | None = None  # its bytes, or any other file's spectra; None for an old file that was never read
    lines: int = 0
    digest: int = 0  # of what is done, or of its end
    first_row: int | None = None  # its hash


class News(NamedTuple):
    spectra: Spectra | Unreadable | None
    bookmark: Bookmark


def bookmark_at_end(path: str, stamp: Stamp) -> Bookmark:
    """For a file whose present content is not to be judged."""
    try:
        with Path(path).open("rb") as file:
            if _heading(file):
                return _table_up_to(file, stamp)
    except OSError:
        return Bookmark(stamp)
    return _news_in_whole(path, stamp, None).bookmark


def news_in(path: str, stamp: Stamp, before: Bookmark | None, *, finished: bool) -> News | None:
    """None if nothing can be taken yet. Of a file that is not `finished`, only a table's whole lines can."""
    try:
        with Path(path).open("rb") as file:
            if header := _heading(file):
                news = _news_in_table(file, path, header, stamp, before, finished)
            else:
                news = _news_in_whole(path, stamp, before) if finished else None
        now = Path(path).stat()
    except OSError as error:
        reason = f"{printable(path)}: {error.strerror}; let the station read the instrument's files"
        kept = before._replace(stamp=stamp) if before else Bookmark(stamp, done=0)
        return News(Unreadable(printable(path), reason), kept) if finished else None
    unchanged = (now.st_mtime_ns, now.st_size) == stamp[:2]
    return news if unchanged or (not finished and now.st_size > stamp.size) else None


def _heading(file: BinaryIO) -> bytes:
    """A text table's lines down to its wavelengths. Empty for any other file."""
    file.seek(0)
    title = b""
    with suppress(EdgeError):
        for _ in range(MAX_TITLE_LINES * (Path(file.name).suffix.lower() in _TEXT_TABLES)):
            if not (line := file.readline(_LONGEST_LINE)).endswith(b"\n") or line.startswith(b"##"):
                break
            if header_in(line.decode("utf-8-sig", "replace"), title.decode("utf-8-sig", "replace")):
                return title + line
            title += line
    return b""


def _news_in_table(
    file: BinaryIO, path: str, header: bytes, stamp: Stamp, before: Bookmark | None, finished: bool
) -> News | None:
    if before and before.done is None and before.stamp.inode == stamp.inode and before.stamp.size < stamp.size:
        before = _table_up_to(file, before.stamp)
    start, lines = len(header), header.count(b"\n")
    if before and before.is_table and before.done:
        grew = stamp.size > before.done
        if _digest_before(file, before.done) == before.digest and (grew or before.lines > lines + 1):
            start, lines = before.done, before.lines
        elif not finished and stamp.size < before.done and _first_row(file) in (None, before.first_row):
            return None  # it may be being written again, with its old rows
    file.seek(start)
    text = file.read(max(stamp.size - start, 0))
    text = text if finished else text[: text.rfind(b"\n") + 1]
    done = start + len(text)
    after = Bookmark(stamp, True, done, lines + text.count(b"\n"), _digest_before(file, done), _first_row(file))
    no_rows = {b"", *(line.strip(_BLANK) for line in header.splitlines())}  # some programs repeat the header
    rows = {number: row for number, row in enumerate(text.split(b"\n"), lines + 1) if row.strip(_BLANK) not in no_rows}
    is_alone = finished and start == len(header) and len(rows) == 1
    sources = [printable(path) + f":{number}" * (not is_alone) for number in rows]
    return News(_read_rows(header + b"\n".join(rows.values()) + b"\n", sources) if rows else None, after)


def _read_rows(table: bytes, sources: list[str]) -> Spectra:
    """The reader takes files, so the new lines are put in one."""
    with tempfile.NamedTemporaryFile(suffix=".txt") as part:
        part.write(table)
        part.flush()
        read = read_or_excuse(part.name)
    if isinstance(read, Unreadable) or len(read.sources) != len(sources):
        cause = read.reason if isinstance(read, Unreadable) else ": is not one spectrum a line; save it so"
        faults = {row: source + cause.removeprefix(part.name) for row, source in enumerate(sources)}
        return Spectra(np.array([0.0, 1.0]), np.full((len(sources), 2), np.nan), sources, faults)
    faults = {row: fault.replace(read.sources[row], sources[row]) for row, fault in read.faults.items()}
    return Spectra(read.wavelengths_nm, read.values, sources, faults)


def _table_up_to(file: BinaryIO, stamp: Stamp) -> Bookmark:
    file.seek(0)
    sizes = (min(2**20, stamp.size - start) for start in range(0, stamp.size, 2**20))
    lines = sum(file.read(size).count(b"\n") for size in sizes)
    return Bookmark(stamp, True, stamp.size, lines, _digest_before(file, stamp.size), _first_row(file))


def _digest_before(file: BinaryIO, end: int) -> int:
    return hash(os.pread(file.fileno(), min(end, _TAIL_BYTES), max(end - _TAIL_BYTES, 0)))


def _first_row(file: BinaryIO) -> int | None:
    _heading(file)
    return hash(row) if (row := file.readline(_LONGEST_LINE)).endswith(b"\n") else None


def _news_in_whole(path: str, stamp: Stamp, before: Bookmark | None) -> News:
    if isinstance(spectra := read_or_excuse(path), Unreadable):
        return News(spectra, before._replace(stamp=stamp) if before else Bookmark(stamp, done=0))
    rows, done = len(spectra.sources), before.done or 0 if before and not before.is_table else 0
    after = Bookmark(stamp, False, rows, digest=hash(spectra.values.tobytes()))
    if before and rows > 1 and hash(spectra.values[:done].tobytes()) == before.digest:
        return News(rows_of(spectra, done, rows) if rows > done else None, after)
    return News(spectra, after)
