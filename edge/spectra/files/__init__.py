"""Reading the files that spectrometers and spreadsheets write."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from edge.errors import EdgeError
from edge.files import files_in, printable
from edge.spectra.files.axis import MAX_FILE_BYTES, MAX_TABLE_BYTES
from edge.spectra.files.header import Header, header_in
from edge.spectra.files.jcamp import read_jcamp
from edge.spectra.files.spc import read_spc
from edge.spectra.files.table import read_table
from edge.spectra.files.text import MAX_TITLE_LINES, Lines, lines_of, plain_columns
from edge.spectra.files.two_columns import read_two_columns
from edge.spectra.files.workbook import sheets_as_text
from edge.spectra.spectrum import Spectra

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
SPECTRUM_SUFFIXES = TABLE_SUFFIXES | {".asc", ".dat", ".dpt", ".dx", ".jcamp", ".jcm", ".jdx", ".prn", ".spc"}
PRIVATE_FORMATS = {
    ".0": "Bruker OPUS",
    ".asd": "ASD",
    ".nir": "FOSS",
    ".procspec": "Ocean Optics",
    ".sp": "PerkinElmer",
    ".spa": "Thermo OMNIC",
}
_NO_DATA = re.compile(r"~\$|(readme|licen[cs]e)\b", re.I)  # ~$ starts the lock file of an open workbook
_FEW_FILES = 50
_LABELS = re.compile(r"labels?\b|\b(classes|metadata)\b", re.I)


def named_like_spectra(folder: str | Path) -> list[str]:
    """Those of `files_in` that are."""
    named = ((path, Path(path)) for path in files_in(folder))
    return [path for path, file in named if file.suffix.lower() in SPECTRUM_SUFFIXES and not _NO_DATA.match(file.name)]


def spectra_in(folder: str | Path) -> list[str]:
    """The files to inspect: all that are named like spectra, but for the one table of their labels."""
    paths = named_like_spectra(folder)
    named = [path for path in paths if _LABELS.search(Path(path).stem.replace("_", " "))]
    tables = [path for path in named or _joining(paths) if _holds_labels(path)]
    return [path for path in paths if path not in tables] if len(tables) == 1 < len(paths) else paths


def _joining(paths: list[str]) -> Iterator[str]:
    """Of a few files, those without wavelengths that share a column with a table of spectra."""
    shared: set[str] = set()
    others = []
    for path in paths if len(paths) <= _FEW_FILES else ():
        header = None
        with suppress(EdgeError), _opened(path) as file, _as_text(file) as text:
            header = _title_and_header(lines_of(text))[1]
        if header:
            shared.update(map(str.casefold, header.others))
        else:
            others.append(path)
    for path in others if shared else ():
        with suppress(EdgeError):
            if shared.intersection(map(str.casefold, read_columns(path))):
                yield path


def _holds_labels(path: str) -> bool:
    """A damaged spectrum must not be taken for one, so it needs a column that is mostly words."""
    with suppress(EdgeError):
        read_spectra(path)
        return False
    try:
        columns = read_columns(path).values()
    except EdgeError:
        return False
    return any(2 * sum(cell[:1].isalpha() for cell in cells) > len(cells) for cells in columns)


def read_spectra(path: str | Path) -> Spectra:
    """A file's spectra in its order. A row that cannot be read keeps its place, and is in `faults`."""
    name, suffix = printable(path), Path(path).suffix.lower()
    with _opened(path) as file:
        if suffix in PRIVATE_FORMATS:
            raise EdgeError(f"is in the private format of {PRIVATE_FORMATS[suffix]}; export it as CSV, JCAMP-DX or SPC")
        if suffix == ".spc":
            return read_spc(name, _whole(file))
        if suffix == ".xlsx":
            return _read_text(name, io.StringIO(_sheet_of_spectra(sheets_as_text(_whole(file)))))
        with _as_text(file) as text:
            return _read_text(name, text)


def read_columns(path: str | Path) -> dict[str, list[str]]:
    """A table without spectra, such as one of labels, as text. Of a workbook, the first sheet."""
    with _opened(path) as file:
        if Path(path).suffix.lower() == ".xlsx":
            return plain_columns(next(iter(sheets_as_text(_whole(file)).values())))
        with _as_text(io.BytesIO(_whole(file))) as text:
            return plain_columns(text.read())


@contextmanager
def _opened(path: str | Path) -> Iterator[BinaryIO]:
    """The file, and its name before every error that reading it raises."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise EdgeError("is not a file; give a file of spectra")
        if not status.st_size:
            raise EdgeError("is empty; export it again")
        _refuse_bytes(status.st_size, MAX_TABLE_BYTES)
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise EdgeError(f"{printable(path)}: {error.strerror}; give a file that you may read") from error
    except EdgeError as error:
        raise EdgeError(f"{printable(path)}: {error}") from error


def _refuse_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise EdgeError(f"is over {limit // 1_000_000:,} MB; split it into several files")


def _whole(file: BinaryIO) -> bytes:
    _refuse_bytes(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES)
    return file.read()


def _as_text(file: BinaryIO) -> TextIO:
    if b"\0" in file.read(512):
        raise EdgeError("is not UTF-8 text, but UTF-16 or a private format; export it as CSV UTF-8, JCAMP-DX or SPC")
    file.seek(0)
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")


def _read_text(name: str, file: TextIO) -> Spectra:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    lines = lines_of(file)
    title, header = _title_and_header(lines)
    if header:
        return read_table(name, header, lines, size)
    text = title + file.read(MAX_FILE_BYTES // 8)
    _refuse_bytes(len(text), MAX_FILE_BYTES // 8)
    return read_jcamp(name, text) if _is_jcamp(text) else read_two_columns(name, text)


def _is_jcamp(text: str) -> bool:
    return bool(re.match(r"\s*+(\$\$.*+\s*+)*+## *(TITLE|JCAMP.?DX) *=", text, re.I))


def _title_and_header(lines: Lines) -> tuple[str, Header | None]:
    title, short_rows = "", 0
    for _, line in islice(lines, MAX_TITLE_LINES):
        if header := header_in(line, title):
            return title, header
        title += line
        short_rows = short_rows + 1 if line.lstrip()[:1].isdigit() else 0
        if short_rows > 10 or len(title) > 100_000 or (line.startswith("##") and _is_jcamp(title)):
            break
    return title, None


def _sheet_of_spectra(sheets: dict[str, str]) -> str:
    def is_table(text: str) -> bool:
        try:
            return _title_and_header(lines_of(io.StringIO(text)))[1] is not None
        except EdgeError:
            return False

    tables = [sheet for sheet, text in sheets.items() if is_table(text)] or list(sheets)
    if len(tables) > 1:
        raise EdgeError(f"any of its sheets {', '.join(tables)} may hold the spectra; save the right one by itself")
    return sheets[tables[0]]
