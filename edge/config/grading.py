"""The section [grading]."""

import re
import unicodedata
from typing import Annotated

from msgspec import Meta, Struct

from edge.config.fields import text, within

REJECT = "reject"
ANY = "any"
MOST_RULES = 200  # each defect weighs every rule against every other

_Name = Annotated[str, text("a name")]
_Several = Annotated[tuple[_Name, ...], Meta(min_length=1)]
_Names = Annotated[_Name | _Several, Meta(description='a name in quotes, a list such as ["crack", "resin"], or "any"')]
_Mm = Annotated[float, within(0, 100_000, "a number")]


def name_key(name: str) -> str:
    """`Live knot` and `live_knot` are one name."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()


class RuleConfig(Struct, frozen=True, kw_only=True):
    """The grade of the defects that meet every condition given."""

    name: Annotated[str, text('a name such as "end split"')] | None = None
    defect: _Names | None = None
    label: _Names | None = None  # the same as `defect`, for classes that are none
    under_mm: _Mm | None = None
    at_least_mm: _Mm | None = None
    within_mm_of_end: _Mm | None = None
    within_mm_of_edge: _Mm | None = None
    at_most: Annotated[int, within(1, 10_000)] | None = None
    more_than: Annotated[int, within(0, 10_000)] | None = None
    grade: Annotated[str, text('a grade in quotes, such as "A", or "reject"')]

    def __post_init__(self) -> None:
        if self.defect is None and self.label is None:
            raise ValueError('defect is missing; give the name of a defect or a class, or "any"')
        if self.defect is not None and self.label is not None:
            raise ValueError("label says the same as defect; remove one of them")
        for low, high in (("at_least_mm", "under_mm"), ("more_than", "at_most")):
            least, most = getattr(self, low) or 0, getattr(self, high)
            if most is not None and most <= least:
                raise ValueError(f"{high} is {most:g}, so nothing fits the rule; give more than {least:g}")

    @property
    def names(self) -> tuple[str, ...]:
        given = self.defect or self.label or ()
        return (given,) if isinstance(given, str) else given


class GradingConfig(Struct, frozen=True, kw_only=True):
    """The rules that grade parts. Without any, the recipe alone decides."""

    grades: Annotated[
        tuple[_Name, ...], Meta(min_length=1, description='the grades that pass, best first, such as ["A", "B"]')
    ] = ("A", "B", "C")
    rules: tuple[RuleConfig, ...] = ()

    def __post_init__(self) -> None:
        if len(self.rules) > MOST_RULES:
            raise ValueError(f"rules are over {MOST_RULES}, the limit; name several defects in one rule")
        keys = [*map(name_key, self.grades), REJECT]
        if len(set(keys)) < len(keys):
            raise ValueError(f'grades is {list(self.grades)}; name each grade that passes once, and leave "reject" out')
        for number, rule in enumerate(self.rules, 1):
            if name_key(rule.grade) not in keys:
                raise ValueError(
                    f"rules[{number}].grade is {rule.grade!r}, which is no grade; "
                    f"give {', '.join(self.grades)} or {REJECT}, or add it to grading.grades"
                )
