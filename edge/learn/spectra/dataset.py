"""Spectra with their labels: from a column, from a second table, or from class folders."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError, WrongCallError
from edge.files import files_in, pictures_in, printable
from edge.learn.names import class_key
from edge.spectra.files import PRIVATE_FORMATS, SPECTRUM_SUFFIXES, named_like_spectra, read_columns, read_spectra
from edge.spectra.files.together import read_together
from edge.spectra.spectrum import Labelled, Spectra

Columns = Mapping[str, Sequence[str]]
_MISSING = frozenset({"", "NA", "#N/A", "NaN", "nan"})
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class Unread(str):
    """The error of a spectrum that cannot be read, but whose label is known."""

    source: str
    label: str

    @classmethod
    def of(cls, error: str, source: str, label: str) -> Self:
        unread = cls(error)
        unread.source, unread.label = source, label
        return unread


def holds_spectra(path: str | Path) -> bool:
    """Whether `path` is a file of spectra, or a folder with such files and no pictures."""
    if not Path(path).is_dir():
        return Path(path).suffix.lower() in SPECTRUM_SUFFIXES | PRIVATE_FORMATS.keys()
    return not pictures_in(path) and bool(_files(path))


def _files(folder: str | Path) -> list[str]:
    """The spectra; failing those, any in private formats, so that the error can name the cause."""
    found = named_like_spectra(folder)
    return found or [path for path in files_in(folder) if Path(path).suffix.lower() in PRIVATE_FORMATS]


def read_labelled(
    data: str | Path,
    label: str | None = None,
    labels_table: str | None = None,
    join: str | None = None,
    group: Sequence[str] = (),
    tell: Callable[[str], None] = lambda note: None,
) -> Labelled:
    """Every spectrum of `data` that can be read and has a label. `tell` hears each choice made for the user."""
    shown = printable(data)
    if Path(data).is_dir():
        spectra, labels_table, unreadable = _read_folder(data, labels_table, tell)
    else:
        spectra, unreadable = read_spectra(data), []
    columns = dict(spectra.columns)
    if labels_table:
        columns = _joined(columns, labels_table, join, tell)
    elif join:
        raise WrongCallError("--join names the column shared with a second table; give that table with --labels")
    grouping = [_column(name, columns, "--group") for name in _listed(group, columns)]
    if label is not None:
        label = _column(label, columns, "--label")
    elif Path(data).is_dir() and not labels_table and "class folder" in columns:
        label = "class folder"
    else:
        label = _only_text_column(columns, grouping, shown)
        tell(f"The labels are in the column {label}.")
    cells = columns[label]
    if garbled := next((cell for cell in cells if "\ufffd" in cell), None):
        raise EdgeError(f"{shown}: the label {garbled!r} is not UTF-8; save the table as CSV UTF-8")
    faults = {row: f"has no {label}; give it one" for row, cell in enumerate(cells) if cell in _MISSING}
    faults |= spectra.faults
    if label != "class folder":
        unreadable = list(map(str, unreadable))
    for row, cause in sorted(faults.items()):
        error, has_label = f"{spectra.sources[row]}: {cause}", cells[row] not in _MISSING
        unreadable.append(Unread.of(error, spectra.sources[row], cells[row]) if has_label else error)
    rows = [row for row in range(len(cells)) if row not in faults]
    if not rows:
        raise EdgeError(f"{shown}: holds no spectrum that can be used. {unreadable[0]}")
    kept = {name: [column[row] for row in rows] for name, column in columns.items()}
    values = spectra.values[rows] if faults else spectra.values
    usable = Spectra(spectra.wavelengths_nm, values, [spectra.sources[row] for row in rows], {}, kept)
    return Labelled(usable, _spelled_alike(kept[label]), _groups([kept[name] for name in grouping]), unreadable)


def _read_folder(
    folder: str | Path, labels_table: str | None, tell: Callable[[str], None]
) -> tuple[Spectra, str | None, list[str]]:
    """The spectra, the table of their labels, and an error for each file that was left out."""
    shown = printable(folder)
    paths = [
        path for path in _files(folder) if not labels_table or Path(path).resolve() != Path(labels_table).resolve()
    ]
    if not paths:
        raise EdgeError(
            f"{shown}: holds no spectra; give a table, or put each class's files in a folder named after it"
        )
    places = {path: Path(os.path.relpath(path, folder)).parts for path in paths}
    tops = {class_key(parts[0]) for parts in places.values() if len(parts) > 1}
    if "train" in tops and tops & {"test", "val", "valid", "validation"}:
        raise EdgeError(f"{shown}: is split into sets, not classes; teach with its train, and evaluate on another set")
    spectra, origins, errors = read_together(paths)
    others = [path for path in errors if len(places[path]) == 1 and _is_plain_table(path)]
    if not labels_table and not tops and len(others) == 1:
        labels_table = others[0]
        del errors[labels_table]
        tell(f"The labels are in {printable(labels_table)}.")
    columns = dict(spectra.columns)
    if len(set(origins)) > 1 or tops:
        columns["file"] = [printable(places[path][-1]) for path in origins]
    if tops:
        columns["class folder"] = [printable(places[path][0]) if places[path][1:] else "" for path in origins]
        columns["folder"] = [printable("/".join(places[path][:-1])) for path in origins]
    found = Spectra(spectra.wavelengths_nm, spectra.values, spectra.sources, spectra.faults, columns)
    unreadable = [
        Unread.of(error, printable(path), printable(places[path][0])) if places[path][1:] else error
        for path, error in errors.items()
    ]
    return found, labels_table, unreadable


def _is_plain_table(path: str) -> bool:
    try:
        return any(_is_text(cells) for cells in read_columns(path).values()) or Path(path).suffix.lower() == ".csv"
    except EdgeError:
        return False


def _listed(names: Sequence[str], columns: Columns) -> list[str]:
    return [part for name in names for part in ([name] if name in columns else name.split(","))]


def _column(name: str, columns: Columns, option: str) -> str:
    found = [name] if name in columns else [each for each in columns if class_key(each) == class_key(name)]
    if len(found) != 1:
        raise EdgeError(f"{option} is {name!r}, which names no one column; give one of: {', '.join(columns) or 'none'}")
    return found[0]


def _is_text(cells: Sequence[str]) -> bool:
    return any(cell not in _MISSING and not _NUMBER.fullmatch(cell) for cell in cells)


def _only_text_column(columns: Columns, grouping: Sequence[str], shown: str) -> str:
    counts = {name: Counter(map(class_key, cells)) for name, cells in columns.items() if _is_text(cells)}
    names = [name for name, count in counts.items() if len(count) == 1 or max(count.values()) > 1]
    names = [name for name in names if len(counts[name]) > 1] or names
    names = [name for name in names if name not in grouping] or names
    if len(names) > 1:
        raise EdgeError(f"{shown}: the labels may be in {' or '.join(names)}; choose the column with --label")
    if not names:
        choice = f"name one of {', '.join(columns)} with --label, " if columns else ""
        raise EdgeError(
            f"{shown}: no column looks like labels; {choice}give a table with --labels, or use class folders"
        )
    return names[0]


def _key(cell: str) -> str:
    """A cell as it is compared: a spreadsheet turns 007 and 7.0 into 7, and people leave off a file's suffix."""
    key = class_key(cell)
    stem, dot, suffix = key.rpartition(".")
    key = stem if dot + suffix in SPECTRUM_SUFFIXES else key
    return number[1] if (number := re.fullmatch(r"0*(\d{1,30})(?:[.,]0+)?", key)) else key


def _joined(columns: Columns, path: str, join: str | None, tell: Callable[[str], None]) -> dict[str, Sequence[str]]:
    """`columns` with those of the table at `path`, whose cells are empty for a spectrum that it does not list."""
    table, shown = read_columns(path), printable(path)
    if join is None:
        shared = [name for name in table if class_key(name) in map(class_key, columns)]
        if len(shared) != 1:
            raise EdgeError(
                f"{shown}: shares {' and '.join(shared) or 'no column'} with the spectra, which have "
                f"{', '.join(columns) or 'none'}; name a column alike in both, and give it with --join"
            )
        join = shared[0]
        tell(f"The tables are joined on {join}.")
    ours, theirs = _column(join, columns, "--join"), _column(join, table, "--join")
    keys = table.pop(theirs)
    rows: dict[str, int] = {}
    for row, cell in enumerate(keys):
        if cell not in _MISSING:
            first = rows.setdefault(_key(cell), row)
            if any(cells[first] != cells[row] for cells in table.values()):
                raise EdgeError(
                    f"{shown}: has different rows for {theirs} {cell}; keep one, or --join on another column"
                )
    matches = [rows.get(_key(cell)) for cell in columns[ours]]
    if all(row is None for row in matches):
        raise EdgeError(f"{shown}: no {theirs} in it is one of the spectra's; --join on a column that both fill alike")
    return {
        **columns,
        **{name: ["" if row is None else cells[row] for row in matches] for name, cells in table.items()},
    }


def _spelled_alike(cells: Sequence[str]) -> list[str]:
    """`Aspen` and `aspen` are one class, spelled as most rows have it."""
    spellings: dict[str, str] = {}
    counts = Counter(cells)
    for cell, _ in counts.most_common():
        spellings.setdefault(class_key(cell), unicodedata.normalize("NFC", cell).strip())
    names = {cell: spellings[class_key(cell)] for cell in counts}
    return [names[cell] for cell in cells]


def _groups(columns: Sequence[Sequence[str]]) -> Array | None:
    """Rows that agree in every column share a number. A row with an empty cell is a specimen of its own."""
    if not columns:
        return None
    numbers: dict[object, int] = {}
    keys = (
        row if _MISSING.intersection(cells) else tuple(map(_key, cells))
        for row, cells in enumerate(zip(*columns, strict=True))
    )
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
