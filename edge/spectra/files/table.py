"""A table with a spectrum in each row, read in blocks so that only its numbers stay in memory."""

import csv
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import cast

import msgspec
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.files.axis import MAX_VALUES, refuse_size, spectra_of
from edge.spectra.files.header import Header
from edge.spectra.files.text import SUMMARY, Lines, cells_of, with_decimal_points
from edge.spectra.spectrum import Spectra

_BLOCK_VALUES = 8192
_DECODER = msgspec.json.Decoder(list[float])


def read_table(name: str, header: Header, lines: Lines, size: int) -> Spectra:
    """The rows in `lines`, which follow the header in a file of `size` characters."""
    points = len(header.readings)
    store = np.empty((0, points))  # resized in place, where joining blocks would need the memory twice
    places: list[int] = []
    faults: dict[int, str] = {}
    columns: dict[str, list[str]] = {column: [] for column in header.others}
    rows = _rows(header, lines)
    while block := list(islice(rows, 1 + _BLOCK_VALUES // points)):
        refuse_size(len(places) + len(block), points)
        numbers, texts, readings = zip(*block, strict=True)
        values, causes = _values(readings, header)
        end = len(places) + len(block)
        if not places:
            characters = sum(len(row) for row in readings if isinstance(row, str)) + points * len(causes) * 8
            store = np.empty((min(size * end // characters, MAX_VALUES // points), points))
        if end > len(store):
            store.resize((end + end // 8, points), refcheck=False)
        store[len(places) : end] = values[:, header.order]
        faults.update({len(places) + row: cause for row, cause in causes.items()})
        places += numbers
        for column, cells in zip(columns.values(), zip(*texts, strict=True), strict=True):
            column += map(str.strip, cells)
    if not places:
        raise EdgeError("has wavelengths but no spectrum below them; give a table with a spectrum in each row")
    store.resize((len(places), points), refcheck=False)
    _refuse_unheaded(header, columns)
    for row, word in _summaries(list(columns.values()), len(places)):
        store[row], faults[row] = np.nan, f"is a row of {word!r}, not a part's spectrum; delete it, or rename the part"
    return spectra_of(name, header.wavelengths_nm, store, places, faults, columns)


def _refuse_unheaded(header: Header, columns: dict[str, list[str]]) -> None:
    """An empty heading before the wavelengths is usual over row names or a gap, but not over readings."""
    for name, at in header.others.items():
        if at == header.readings[0] - 1 and not header.cells[at] and re.fullmatch(r"-?\d*[.,]\d+", columns[name][0]):
            raise EdgeError(f"column {at + 1} has no heading where a wavelength would stand; write it, or a name")


def _summaries(columns: list[list[str]], count: int) -> Iterator[tuple[int, str]]:
    """The rows of totals and means at the foot. A word that other rows have too is a label."""
    for row in range(count - 1, 1, -1):
        words = [cells[row] for cells in columns if SUMMARY.fullmatch(cells[row]) and cells.count(cells[row]) == 1]
        if not words:
            return
        yield row, words[0]


def _rows(header: Header, lines: Lines) -> Iterator[tuple[int, list[str], str | EdgeError]]:
    """Each row's line number, its other cells, and its readings as delimited text."""
    delimiter, width, before = header.delimiter, len(header.cells), header.readings[0]
    after = width - 1 - header.readings[-1]
    is_one_run = before + after == len(header.others)
    blank, first_heading = f"{delimiter} \t\r\n", header.cells[before]
    for number, line in lines:
        if not line.lstrip(blank):
            continue
        if is_one_run and '"' not in line and line.count(delimiter) == width - 1:  # no need to split the readings
            *leading, rest = line.split(delimiter, before)
            readings, *trailing = rest.rsplit(delimiter, after)
            if not readings.startswith(first_heading):
                yield number, leading + trailing, readings
                continue
        try:
            cells = cells_of(line, delimiter, lines)
        except csv.Error as error:
            raise EdgeError(f"line {number} has a stray quotation mark ({error}); remove or close it") from error
        if not any(cells) or cells[:width] == header.cells:  # joined files repeat their header
            continue
        others = [cells[at] if at < len(cells) else "" for at in header.others.values()]
        if len(cells) < width or any(cells[width:]):
            yield number, others, EdgeError(f"has {len(cells)} cells, but the header has {width}; export it again")
            continue
        readings = delimiter.join([cells[at] for at in header.readings])
        if readings.count(delimiter) < len(header.readings):
            yield number, others, readings
            continue
        try:  # quoted decimal commas between commas
            tabbed = with_decimal_points("\t".join([cells[at] for at in header.readings]), "\t")
            yield number, others, tabbed.replace("\t", delimiter)
        except EdgeError as error:
            yield number, others, error


def _values(rows: tuple[str | EdgeError, ...], header: Header) -> tuple[Array, dict[int, str]]:
    """The rows' numbers, and the cause for each row that has none."""
    delimiter = header.delimiter
    with suppress(TypeError, ValueError, msgspec.DecodeError):
        # Nearly all numbers are written as JSON writes them, and its parser is quicker than numpy's.
        block = with_decimal_points(delimiter.join(cast(tuple[str], rows)), delimiter)
        numbers = _DECODER.decode(f"[{block.replace(delimiter, ',')}]")
        packed = struct.pack(f"{len(numbers)}d", *numbers)
        return np.frombuffer(packed).reshape(len(rows), len(header.readings)), {}
    values, causes, texts = np.full((len(rows), len(header.readings)), np.nan), {}, {}
    for index, row in enumerate(rows):
        try:
            if isinstance(row, EdgeError):
                raise row
            texts[index] = with_decimal_points(row, delimiter)
        except EdgeError as error:
            causes[index] = str(error)
    with suppress(ValueError):
        if texts:
            values[list(texts)] = np.loadtxt(list(texts.values()), delimiter=delimiter, comments=None, ndmin=2)
        return values, causes
    for index, text in texts.items():
        cells = text.split(delimiter)
        try:
            values[index] = np.loadtxt([text], delimiter=delimiter, comments=None)
        except ValueError:
            values[index], causes[index] = np.nan, _cause(cells, header)
    return values, causes


def _cause(cells: list[str], header: Header) -> str:
    for cell, at in zip(cells, header.readings, strict=False):
        try:
            float(cell)
        except ValueError:
            found = repr(cell.strip()[:40]) if cell.strip() else "no value"
            return f"has {found} in column {header.cells[at]}; put a number there, or measure it again"
    return "has a cell that is no plain number; export it again"
