"""One grading rule, and the measurements that it goes by."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from edge.config.grading import ANY, RuleConfig, name_key
from edge.errors import WrongCallError
from edge.messages import Box, Defect

_IN_MM = {
    "at_least_mm": "at least {:g} mm",
    "under_mm": "under {:g} mm",
    "within_mm_of_end": "within {:g} mm of an end",
    "within_mm_of_edge": "within {:g} mm of an edge",
}
_CONDITIONS = _IN_MM | {"more_than": "more than {} of them", "at_most": "at most {} of them"}


class Measured(NamedTuple):
    """A defect as the rules see it. Without a scale, and for a class, there is only the name."""

    label: str
    length_mm: float = 0
    to_end_mm: float = 0
    to_edge_mm: float = 0

    @classmethod
    def of(cls, defect: Defect, part: Box, mm_per_pixel: float, runs_down: bool) -> Self:
        sideways, upways = (
            max(0, min(at - start, start + room - at - side)) * mm_per_pixel
            for (at, side), (start, room) in ((defect.box[axis::2], part[axis::2]) for axis in (0, 1))
        )
        length_mm = defect.length_mm or (defect.length_px or max(defect.box[2:])) * mm_per_pixel
        return cls(defect.label, length_mm, *((upways, sideways) if runs_down else (sideways, upways)))

    def __str__(self) -> str:
        return f"{self.label} of {self.length_mm:.1f} mm" if self.length_mm else self.label


@dataclass(frozen=True)
class Rule:
    number: int
    config: RuleConfig
    labels: frozenset[str]  # as the recipe spells them
    rank: int  # of its grade; the best is 0

    @classmethod
    def of(cls, number: int, config: RuleConfig, labels: Sequence[str], rank: int) -> Self:
        """Refuses a name that is none of `labels`."""
        known, wanted = {name_key(label): label for label in labels}, set(map(name_key, config.names))
        for name in config.names:
            if name_key(name) not in (*known, ANY):
                nearest = difflib.get_close_matches(name_key(name), known, n=1)
                cure = f"did you mean {known[nearest[0]]}?" if nearest else f'give "any" or one of {", ".join(labels)}'
                raise WrongCallError(f"grading.rules[{number}] names {name!r}, which the recipe was not taught; {cure}")
        everything = ANY in wanted and ANY not in known
        return cls(number, config, frozenset(one for one in labels if everything or name_key(one) in wanted), rank)

    @property
    def conditions(self) -> list[str]:
        """The settings that narrow it, besides the name."""
        return [key for key in _CONDITIONS if getattr(self.config, key) is not None]

    @property
    def needs_scale(self) -> bool:
        return any(key in _IN_MM for key in self.conditions)

    def fits(self, defect: Measured) -> bool:
        """Whatever their count."""
        config = self.config
        return (
            defect.label in self.labels
            and (config.at_least_mm or 0) <= defect.length_mm < _limit(config.under_mm)
            and defect.to_end_mm <= _limit(config.within_mm_of_end)
            and defect.to_edge_mm <= _limit(config.within_mm_of_edge)
        )

    def holds_for(self, count: int) -> bool:
        return (self.config.more_than or 0) < count <= _limit(self.config.at_most)

    def is_exception_to(self, other: Self) -> bool:
        """Whether it covers only some of the other's defects, or the same ones up to a smaller count."""
        own, others = self._limits, other._limits
        if (self.labels, own) == (other.labels, others):
            return _limit(self.config.at_most) < _limit(other.config.at_most)
        return self.labels <= other.labels and all(mine <= theirs for mine, theirs in zip(own, others, strict=True))

    @property
    def _limits(self) -> list[float]:
        """The lower each is, the fewer defects it lets in."""
        config = self.config
        uppers = map(_limit, (config.under_mm, config.within_mm_of_end, config.within_mm_of_edge))
        return [*uppers, -(config.at_least_mm or 0), -(config.more_than or 0)]

    def __str__(self) -> str:
        conditions = ", ".join(_CONDITIONS[key].format(getattr(self.config, key)) for key in self.conditions)
        wording = f"{' or '.join(self.config.names)} {conditions}".strip()
        return f'rule {self.number} "{self.config.name or wording}"'


def _limit(given: float | None) -> float:
    return math.inf if given is None else given
