"""The second kind of part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.arrays import Array


@dataclass(frozen=True)
class Spectra:
    """One spectrum or many, on one grid. Each row is a part."""

    wavelengths_nm: Array  # float64 [m], strictly rising
    values: Array  # float64 [n, m]
    sources: Sequence[str]  # for each row: its file, and its place there if the file has several
    faults: Mapping[int, str] = field(default_factory=dict)  # why a row could not be read; its values are NaN
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a table's other columns, as text


class Labelled(NamedTuple):
    """Spectra to teach or to score with, all readable and on one grid."""

    spectra: Spectra
    labels: list[str]
    groups: Array | None  # an integer for each row; repeat scans of one specimen share theirs
    unreadable: list[str]  # an error for each that was left out
