"""One spectrum as text: an instrument's header, then a wavelength and a value on each line."""

import re

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.files.axis import MAX_POINTS, is_in_order, refuse_size, rising_nm, spectra_of, unit_in
from edge.spectra.files.header import axis_unit_in
from edge.spectra.files.text import PLACEHOLDER, SUMMARY, with_decimal_points
from edge.spectra.spectrum import Spectra

_NUMBER = r"[-+\u2212]?+[.,]?+\d(?:[\d.]|,(?=\d))*+(?:[eE][-+]?\d++)?+"
_VALUE = rf"(?:{_NUMBER}|(?i:[-+]?(?:nan|inf)))"
_FIRST_POINT = re.compile(
    rf'^[ \t]*+"?(?=[^\n]*?\d"?[\s,;|]++"?[-+\u2212.\dnNiI]){_NUMBER}(?:[ \t",;|]++{_VALUE})*+[ \t",;|]*+$', re.M
)
_NUMBERED = re.compile(r'[\s"]*+[-+]?\.?\d')
_DECLARED_POINTS = re.compile(r"^(?:Number of Pixels in (?:Processed )?Spectrum|NPOINTS)\W+(\d{1,9})", re.M | re.I)
_BLANK = ' \t\n",;|'
_REMARK = re.compile(  # a column of text after the two numbers
    r'^(?:([-+\d.,eE" ]++([\t;|])[-+\d.,eE" ]++)\2|([-+\d.eE" ]++,[-+\d.eE" ]++),)[ "]*+(?!(?i:nan|inf)\b)[^\W\d].*',
    re.M,
)
_AXIS = re.compile(r"wave ?(length|number)|\bnm\b|\bcm-1", re.I)
_WORD_AND_VALUE = re.compile(r'[\s"]*+([^\d\t,;|"]{1,40}?)[ "]*+[\t,;| ][ "]*+(-?\d{1,20}(?:[.,]\d{1,20})?)[\s",;|]*+')


def read_two_columns(name: str, text: str) -> Spectra:
    try:
        return _read(name, text)
    except EdgeError:  # looking for remarks first would double the time of every plain file
        # Without a word on the axis, it may as well be a table of numbered specimens and their labels.
        if not _AXIS.search(text, 0, 100_000) or (plain := _REMARK.sub(r"\1\3", text)) == text:
            raise
    return _read(name, plain)


def _read(name: str, text: str) -> Spectra:
    start = _start_of_points(text)
    title, lines = text[:start], text[start:].split("\n")
    if len(lines) > 2 * MAX_POINTS:  # every other line may be empty
        refuse_size(1, len(lines))
    below = ""
    while not _NUMBERED.match(lines[-1]) and len(lines) > 1:  # a footer
        below = lines.pop()
    delimiter = _delimiter(lines[0])
    body = "\n".join(lines)
    if '"' in body:
        body, delimiter = (re.sub(r'" *, *"?|, *"', "\t", body), "\t") if delimiter == "," else (body, delimiter)
        body = body.replace('"', "")
    lines = with_decimal_points(body, delimiter).replace(delimiter, " ").split("\n")
    try:
        points = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError as error:
        raise EdgeError(_cause(lines, title.count("\n") + 1)) from error
    if points.shape[1] != 2:
        raise EdgeError(
            f"has no wavelengths in a header, and its lines hold {points.shape[1]} numbers each, which is ambiguous; "
            "give two columns (wavelength, value), or a table with a spectrum in each row"
        )
    _refuse_cut(title, text, len(points))
    above = title.strip(_BLANK).rpartition("\n")[2]
    if len(points) > 1 and _is_damaged_point(above, *points[:2, 0].tolist()):
        raise EdgeError(f"the line {above[:40]!r} is not a wavelength and a value; export the file again")
    for line, values in ((above, points[:6, 1]), (below, points[:-7:-1, 1])):
        if _lacks_wavelength(line, values):
            raise EdgeError(f"the line {line.strip()[:40]!r} has a word in place of its wavelength; put it back")
    headings = re.split(r"[\t,;|]", above)
    if [bool(re.match(r"\W*wave", heading, re.I)) for heading in headings] == [False, True] and is_in_order(
        points[:, 1]
    ):
        points, headings = points[:, ::-1], headings[::-1]
    unit = (unit_in(headings[0]) if len(headings) == 2 else None) or axis_unit_in(title.splitlines())
    wavelengths_nm, order = rising_nm(points[:, 0].copy(), unit)
    if not is_in_order(points[:, 0]):
        raise EdgeError("its first column neither rises nor falls; put the wavelengths first, in order")
    return spectra_of(name, wavelengths_nm, points[None, order, 1].copy(), [1])


def _start_of_points(text: str) -> int:
    if match := _FIRST_POINT.search(text, 0, 100_000):
        return match.start()
    raise EdgeError(
        "holds no spectrum; give two columns (wavelength, value), "
        "or a table with wavelengths in its header and a spectrum in each row"
    )


def _is_damaged_point(line: str, first: float, second: float) -> bool:
    """Whether the line above the points, which would pass for a heading, starts with the wavelength before theirs."""
    number = re.match(r"\d+(\.\d+)?", line)
    return number is not None and abs(float(number[0]) - first) <= 2 * abs(second - first) + 1


def _lacks_wavelength(line: str, nearest: Array) -> bool:
    """Whether a word and a number beside the points are one of them, rather than a setting or a total."""
    if not (match := _WORD_AND_VALUE.fullmatch(line)) or SUMMARY.fullmatch(match[1]):
        return False
    value = float(match[2].replace(",", "."))
    with np.errstate(all="ignore"):
        goes_on = value % 1 and abs(value - nearest[0]) <= 2 * np.abs(np.diff(nearest)).max(initial=0)
    return bool(PLACEHOLDER.fullmatch(match[1]) or (goes_on and match[1].isalpha()))


def _delimiter(line: str) -> str:
    line = line.strip()
    if found := [delimiter for delimiter in "\t;|" if delimiter in line]:
        return found[0]
    return " " if re.search(r'[\d"] +[^ ,]', line) and ", " not in line else ","


def _cause(lines: list[str], first_number: int) -> str:
    width = len(lines[0].split())
    for number, line in enumerate(lines, first_number):
        cells = line.split()
        if cells and (len(cells) != width or not all(re.fullmatch(_VALUE, cell) for cell in cells)):
            return f"line {number} ({line.strip()[:40]!r}) is not a wavelength and a value; export the file again"
    return "has a malformed number; export the file again"


def _refuse_cut(title: str, text: str, points: int) -> None:
    declared = _DECLARED_POINTS.search(title)
    if declared and points < int(declared[1]):  # spliced from two detectors, it has more
        raise EdgeError(f"has {points} points, but its header says {declared[1]}: it is cut short; export it again")
    if ">>>>>Begin Processed" in title and ">>>>>End Processed" not in text:
        raise EdgeError("lacks its closing line: it is cut short; export it again")
