"""Lines, cells and numbers as instruments and spreadsheets write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TextIO

from edge.errors import EdgeError

DELIMITERS = "\t;|,"  # the comma is last, as it may be the decimal sign
MAX_TITLE_LINES = 500
_MAX_LINE_CHARACTERS = 8_000_000
_NO_THOUSANDS = re.compile(r",(?!\d{3}(?![\deE]))|(?<!\d)0?,|\d{4},")
_GROUPED = re.compile(r"\d{1,3}(,\d{3}\.|\.\d{3},)\d{1,20}")
SUMMARY = re.compile(r"\W*((grand |sub)?totals?|sum|mean|average|avg|median|st\.?d\.?( ?dev)?|stdev|min|max)\W*", re.I)
PLACEHOLDER = re.compile(r"n/?a|nan|-?inf(inity)?|null|none|error|#.{2,9}|\?+|-+", re.I)  # where a number was lost

Lines = Iterator[tuple[int, str]]  # each with its number, from 1


def lines_of(file: TextIO) -> Lines:
    for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == _MAX_LINE_CHARACTERS:
            raise EdgeError(f"line {number} has over {_MAX_LINE_CHARACTERS:,} characters; put a spectrum on each line")
        yield number, line


def cells_of(line: str, delimiter: str, following: Iterable[tuple[int, str]] = ()) -> list[str]:
    """A row's cells. A quoted cell may go on in the `following` lines. Raises csv.Error."""
    lines = chain([line], (text for _, text in following))
    return [cell.strip() for cell in next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))]


def with_decimal_points(numbers: str, delimiter: str) -> str:
    """Delimited numbers as `float` takes them. Their commas are decimal signs, unless they may mark thousands."""
    numbers = numbers.replace("\u2212", "-")
    if delimiter == "," or "," not in numbers:
        return numbers
    if "." in numbers and (grouped := _GROUPED.search(numbers)):
        raise EdgeError(f"the number {grouped[0]!r} has a thousands separator; save the numbers without one")
    if "." in numbers or (delimiter != ";" and not _NO_THOUSANDS.search(numbers)):
        at = numbers.index(",")
        sample = next(cell for cell in re.split(r"[\s;|]", numbers[max(0, at - 20) : at + 20]) if "," in cell)
        raise EdgeError(f"the comma in {sample!r} may mark thousands or decimals; save with decimal points")
    return numbers.replace(",", ".")


def column_names(cells: Iterable[tuple[int, str]]) -> list[str]:
    """A name of its own for each (position, heading), also where the heading is empty or repeated."""
    names: dict[str, None] = {}
    for position, cell in cells:
        names[cell if cell and cell not in names else f"{cell or 'column'} {position + 1}"] = None
    return list(names)


def plain_columns(text: str) -> dict[str, list[str]]:
    """The columns of a table of text, below any title rows."""
    lines = text.splitlines(keepends=True)

    def evenness(delimiter: str) -> int:
        counts = Counter(map(len, csv.reader(lines[:MAX_TITLE_LINES], delimiter=delimiter, skipinitialspace=True)))
        return max((rows for width, rows in counts.items() if width > 1), default=0)

    try:
        reader = csv.reader(lines, delimiter=max(DELIMITERS, key=evenness), skipinitialspace=True, strict=True)
        rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise EdgeError(f"is no table ({error}); check its quotation marks") from error
    filled = [1 + sum(map(bool, row[1:])) for row in rows]  # a column of row names may have no heading
    usual = max(2, *(count for count, _ in Counter(filled or [0]).most_common(1)))
    start = next((index for index, count in enumerate(filled[:-1]) if count >= usual), None)
    if start is None:
        raise EdgeError("has no header with rows below it; give a table of two columns or more")
    header, body = rows[start], rows[start + 1 :]
    if odd := next((row for row in body if any(row[len(header) :])), None):
        raise EdgeError(f"the row of {odd[0][:40]!r} has more cells than the header; quote a cell that holds a comma")
    names = column_names(enumerate(header))
    return {name: [row[at] if at < len(row) else "" for row in body] for at, name in enumerate(names)}
