"""What every format shares: the limits, the unit of the axis, and what counts as a reading."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.spectrum import Spectra

MIN_POINTS = 5
MAX_POINTS = 200_000
MAX_SPECTRA = 2_000_000
MAX_VALUES = 250_000_000
MAX_TABLE_BYTES = 4_000_000_000
MAX_FILE_BYTES = 256_000_000  # for a file that is held in memory whole
_MAX_TURNS = 2  # where one detector's range overlaps the next
_MAX_READING = 1e30  # instruments write the largest float for "no reading"

Unit = Literal["nm", "um", "cm-1"]
_SPELLINGS: dict[Unit, str] = {
    "nm": r"nm|nanomet(?:er|re)s?",
    "um": r"[u\u00b5\u03bc]m|microns?|micromet(?:er|re)s?",
    "cm-1": r"cm ?\^?[-._\u2212\u207b][1\u00b9]|1/cm|wave ?numbers?",
}
_UNITS = {unit: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.I) for unit, words in _SPELLINGS.items()}


def unit_in(text: str) -> Unit | None:
    """The unit that `text` names, if it names exactly one."""
    named = [unit for unit, pattern in _UNITS.items() if pattern.search(text)]
    return named[0] if len(named) == 1 else None


def refuse_size(spectra: int, points: int) -> None:
    if not MIN_POINTS <= points <= MAX_POINTS:
        raise EdgeError(f"has {points:,} wavelengths; give a spectrum of {MIN_POINTS} to {MAX_POINTS:,}")
    if spectra > MAX_SPECTRA or spectra * points > MAX_VALUES:
        raise EdgeError(f"holds over {MAX_SPECTRA:,} spectra or {MAX_VALUES:,} values; split it into several files")


def is_in_order(axis: Array) -> bool:
    """Whether numbers rise or fall as wavelengths do, and readings hardly ever."""
    falls = int(np.count_nonzero(axis[1:] < axis[:-1]))
    return min(falls, len(axis) - 1 - falls) <= _MAX_TURNS


def rising_nm(axis: Array, unit: Unit | None) -> tuple[Array, Array | slice]:
    """The axis in nm and in rising order, and the index that puts a spectrum in that order."""
    refuse_size(1, len(axis))
    low, high = axis.min(), axis.max()
    if not 1e-3 < low <= high < 1e8:
        raise EdgeError(f"its axis runs from {low:g} to {high:g}, so not over wavelengths; export it against nm")
    unit = unit or _certain_unit(low, high)
    nm = 1e7 / axis if unit == "cm-1" else np.round(axis * 1000, 9) if unit == "um" else axis
    if (nm[1:] > nm[:-1]).all():
        return nm, slice(None)
    order = np.argsort(nm)
    if len(twice := order[1:][np.diff(nm[order]) == 0]):
        raise EdgeError(f"has the wavelength {axis[twice[0]]:g} twice; keep one of the two")
    return nm[order], order


def _certain_unit(low: float, high: float) -> Unit:
    if low >= 100 and high <= 3300:
        return "nm"
    if low >= 3300 and 5000 <= high <= 30_000:
        return "cm-1"
    raise EdgeError(
        f"its axis runs from {low:g} to {high:g} with no unit, which is ambiguous; "
        "give wavelengths with nm, um or cm-1 in the header"
    )


def spectra_of(
    name: str,
    wavelengths_nm: Array,
    values: Array,
    places: Sequence[int],
    faults: Mapping[int, str] | None = None,
    columns: Mapping[str, Sequence[str]] | None = None,
) -> Spectra:
    """The rows of the file `name`, where a row with a value that is no reading becomes a fault."""
    faults = dict(faults or {})
    is_read = (values.min(axis=1) > -_MAX_READING) & (values.max(axis=1) < _MAX_READING)
    for row in np.flatnonzero(~is_read).tolist():
        at = np.argmin(np.abs(values[row]) < _MAX_READING)
        faults.setdefault(row, f"has {values[row, at]:g} at {wavelengths_nm[at]:g} nm; measure it again")
        values[row] = np.nan
    sources = [name] if len(values) == 1 else [f"{name}:{place}" for place in places]
    return Spectra(wavelengths_nm, values, sources, dict(sorted(faults.items())), columns or {})
