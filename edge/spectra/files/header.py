"""Finding the row of a table that holds the wavelengths."""

import csv
import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.files.axis import MIN_POINTS, Unit, is_in_order, rising_nm, unit_in
from edge.spectra.files.text import DELIMITERS, PLACEHOLDER, cells_of, column_names

# 939.5, X939.5, band740, 939,5 nm, 4000 cm-1, 9.395E+02
_HEADING = re.compile(r"(\D{0,24})(\d{1,9}(?:[.,]\d{1,20})?(?:e[+-]?\d\d?)?)((?:\D{1,20}1?| ?\(?1/cm)[)\]]?)?", re.I)
_MISWRITTEN = re.compile(r"X?\d[\d.,'\s]*(nm|cm-1)?", re.I)  # 1,085.1, or the X939.5.1 that R makes of a repeat


class Header(NamedTuple):
    delimiter: str
    cells: list[str]
    readings: list[int]  # the positions of the wavelengths
    others: dict[str, int]  # the position of every other column
    wavelengths_nm: Array
    order: Array | slice


def header_in(line: str, title: str = "") -> Header | None:
    """The header, if `line` is a row of numbered columns. The `title` above it may state their unit."""
    for delimiter in DELIMITERS:
        if line.count(delimiter) >= MIN_POINTS - 1 and (header := _header(line, delimiter, title)):
            return header
    return None


@lru_cache(maxsize=8)  # an instrument writes the same header into every file
def _header(line: str, delimiter: str, title: str) -> Header | None:
    try:
        cells = cells_of(line, delimiter)
    except csv.Error:
        return None
    while cells and not cells[-1]:
        cells.pop()
    styles: dict[str, dict[int, float]] = defaultdict(dict)
    for position, cell in enumerate(cells):
        if match := _HEADING.fullmatch(unicodedata.normalize("NFKC", cell)):
            style = f"{match[1].strip()} {(match[3] or '').strip()}".strip().lower()
            styles[style][position] = float(match[2].replace(",", "."))
    style, numbers = max(styles.items(), key=lambda item: len(item[1]), default=("", {}))
    if len(numbers) < MIN_POINTS:
        return None
    if rivals := [found for other, found in styles.items() if other != style and len(found) >= len(numbers)]:
        first, second = (cells[min(found)] for found in (numbers, rivals[0]))
        raise EdgeError(f"has two spectra in a row, from {first} and from {second}; keep the columns of one")
    axis = np.array(list(numbers.values()))
    if style in ("", "-") and not is_in_order(axis):
        raise EdgeError(
            "its first row of numbers neither rises nor falls, so these are no wavelengths; "
            "give a table with the wavelengths in its header, without thousands separators, and a spectrum in each row"
        )
    rest = [(position, cell) for position, cell in enumerate(cells) if position not in numbers]
    if odd := next((cell for _, cell in rest if _MISWRITTEN.fullmatch(cell)), None):
        raise EdgeError(
            f"the heading {odd[:40]!r} is not written like the wavelength {cells[min(numbers)]!r}; "
            "write them all alike, without thousands separators"
        )
    beside = {min(numbers) - 1: axis[:2], max(numbers) + 1: axis[:-3:-1]}
    if lost := next((cell for at, cell in rest if at in beside and _is_lost_wavelength(cell, *beside[at])), None):
        raise EdgeError(f"the heading {lost!r} stands where a wavelength would; write the wavelength, or a name")
    wavelengths_nm, order = rising_nm(axis, unit_in(style) or axis_unit_in([*title.splitlines(), cells[0]]))
    wavelengths_nm.flags.writeable = False
    others = dict(zip(column_names(rest), (position for position, _ in rest), strict=True))
    return Header(delimiter, cells, list(numbers), others, wavelengths_nm, order)


def _is_lost_wavelength(cell: str, outermost: float, inner: float) -> bool:
    """Whether a heading beside the wavelengths stands for a lost number, or has the next one among words."""
    number = re.search(r"\d{1,9}(\.\d{1,20})?", cell)
    is_next = number and abs(float(number[0]) - (2 * outermost - inner)) < abs(outermost - inner) / 2
    return bool(is_next or PLACEHOLDER.fullmatch(cell))


def axis_unit_in(lines: list[str]) -> Unit | None:
    """The unit in those lines that speak of the axis; a slit's width or a resolution has a unit too."""
    about_axis = re.compile(r"wave ?(length|number)|x.?(axis|unit)|^\W*(units?\W+)?(nm|.m|cm.{1,3}|1/cm)\W*$", re.I)
    about_else = re.compile(r"laser|resolution|excitation", re.I)
    return unit_in(" ".join(line for line in lines if about_axis.search(line) and not about_else.search(line)))
