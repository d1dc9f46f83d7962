"""The typed records that every part of the product shares."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

Outcome = Literal["pass", "reject", "unsure", "error"]
Box = tuple[int, int, int, int]  # x, y, width, height


class Defect(Struct, kw_only=True):
    """One flaw on a part. Sizes in mm are present where the scale is known."""

    label: str
    confidence: float
    box: Box
    length_mm: float | UnsetType = UNSET
    area_mm2: float | UnsetType = UNSET


class Verdict(Struct, kw_only=True):
    """The answer for one part. Only the outcome `pass` lets it through."""

    source: str
    outcome: Outcome
    reason: str | None = None
    label: str | None = None
    confidence: float = 0.0
    score: float = 1.0
    grade: str | None = None
    box: Box | None = None
    defects: list[Defect] = []


def not_inspected(source: str, reason: str) -> Verdict:
    """The verdict for a part that could not be read or judged."""
    return Verdict(source=source, outcome="error", reason=reason)
