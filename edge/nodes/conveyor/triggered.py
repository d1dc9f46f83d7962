"""Sorting parts that a photo-eye or a PLC announces, by the worst of the stations' verdicts."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.commands import Command, Trigger
from edge.config.conveyor import ConveyorConfig
from edge.messages import Outcome
from edge.nodes.conveyor.link import Link
from edge.nodes.conveyor.odometer import Odometer
from edge.nodes.conveyor.sorter import Sorter

MOST_UNDECIDED = 4096
_WORST_LAST: tuple[Outcome, ...] = ("pass", "unsure", "reject", "error")


class Result(NamedTuple):
    """The stations' joint answer for one part."""

    trigger: int
    part_id: int  # the PLC's own, or 0
    outcome: Outcome
    grade: str | None


@dataclass(slots=True)
class _Part:
    trigger: int
    part_id: int
    lead_mm: float
    trail_mm: float | None  # None while it blocks the eye
    unasked: int
    due_s: float = math.inf
    opinions: dict[str, tuple[Outcome, str | None]] = field(default_factory=dict)
    result: Result | None = None


class TriggeredParts:
    def __init__(self, config: ConveyorConfig, links: list[Link], belt: Odometer, sorter: Sorter) -> None:
        self._config, self._links, self._belt, self._sorter = config, links, belt, sorter
        self._counts = sorter.counts
        self._undecided: deque[_Part] = deque()
        self._by_trigger: dict[int, _Part] = {}
        self._approaching = [(link, deque[_Part](maxlen=MOST_UNDECIDED)) for link in links]
        self._in_eye: _Part | None = None
        self._eye_clear_from_s = math.inf
        self._debounce_s = config.eye.debounce_ms / 1000 if config.eye else 0.0
        # What blocks the eye for longer is several parts, or dirt, and one verdict does not speak for it.
        nearest_mm = min((gate.distance_mm for gate in config.gates), default=math.inf)
        self._longest_mm = config.part_length_mm or nearest_mm

    @property
    def cleared_mm(self) -> float:
        """Belt between announced parts is empty, so only a part can hold this back."""
        if self._undecided:
            return self._undecided[0].lead_mm
        if (part := self._in_eye) is None or part.result is None:
            return math.inf
        return part.lead_mm + (self._longest_mm if part.result.outcome == "pass" else 0.0)

    def announce(self, trigger: int, part_id: int, at_s: float) -> None:
        part = self._begin(trigger, part_id, at_s)
        part.trail_mm = part.lead_mm + (self._config.part_length_mm or 0.0)

    def eye(self, blocked: bool, at_s: float, ids: Iterator[int]) -> None:
        self._let_go_of_eye(at_s)
        if blocked:
            self._in_eye, self._eye_clear_from_s = self._in_eye or self._begin(next(ids), 0, at_s), math.inf
        elif self._in_eye:
            self._eye_clear_from_s = min(at_s, self._eye_clear_from_s)

    def opinion(self, station: str, trigger: int, outcome: Outcome, grade: str | None) -> bool:
        """False if no part waits for it."""
        if (part := self._by_trigger.get(trigger)) is None:
            return False
        part.opinions[station] = max((outcome, grade), part.opinions.get(station, (outcome, grade)), key=self._badness)
        return True

    def step(self, now_s: float, commands: list[tuple[str, Command]], results: list[Result]) -> float:
        """Add the triggers and the results that are due. Returns when there may be more."""
        self._let_go_of_eye(now_s)
        belt_mm, speed_mm_s = self._belt.mm_at(now_s), self._belt.speed_mm_s(now_s)
        to_camera_mm = math.inf
        for link, parts in self._approaching:
            while parts and parts[0].lead_mm + link.config.position_mm <= belt_mm:
                part = parts.popleft()
                commands.append((link.config.name, Trigger(id=part.trigger)))
                part.unasked -= 1
                if not part.unasked:
                    part.due_s = now_s + self._config.verdict_ms / 1000
            if parts:
                to_camera_mm = min(to_camera_mm, parts[0].lead_mm + link.config.position_mm - belt_mm)
        while self._undecided and self._is_ripe(self._undecided[0], now_s):
            results.append(self._decide(self._undecided.popleft(), now_s))
        return min(
            now_s + to_camera_mm / speed_mm_s if speed_mm_s else math.inf,
            self._undecided[0].due_s if self._undecided else math.inf,
            self._eye_clear_from_s + self._debounce_s,
        )

    def _begin(self, trigger: int, part_id: int, at_s: float) -> _Part:
        part = self._by_trigger[trigger] = _Part(trigger, part_id, self._belt.mm_at(at_s), None, len(self._links))
        self._undecided.append(part)
        for _, parts in self._approaching:
            parts.append(part)
        return part

    def _let_go_of_eye(self, now_s: float) -> None:
        if self._in_eye and now_s >= self._eye_clear_from_s + self._debounce_s:
            self._in_eye.trail_mm = self._belt.mm_at(self._eye_clear_from_s)
            self._sort(self._in_eye)
            self._in_eye, self._eye_clear_from_s = None, math.inf

    def _is_ripe(self, part: _Part, now_s: float) -> bool:
        out_of_time = now_s >= part.due_s or part.lead_mm <= self._sorter.decided_mm(self._belt, now_s)
        return out_of_time or len(part.opinions) == len(self._links) or len(self._undecided) > MOST_UNDECIDED

    def _decide(self, part: _Part, now_s: float) -> Result:
        del self._by_trigger[part.trigger]
        for link in self._links:
            if link.config.name not in part.opinions:
                part.opinions[link.config.name] = ("error", None)
                link.alive_until_s, link.trouble = -math.inf, "gave no verdict in time"
        if part.lead_mm <= self._sorter.decided_mm(self._belt, now_s):  # the gate is open on it already
            part.opinions[""] = ("error", None)
        outcome, grade = max(part.opinions.values(), key=self._badness)
        self._counts.passed += outcome == "pass"
        self._counts.rejected += outcome != "pass"
        part.result = Result(part.trigger, part.part_id, outcome, grade)
        self._sort(part)
        return part.result

    def _sort(self, part: _Part) -> None:
        """Takes effect once both the result and the part's length are known."""
        if part.result is None or part.trail_mm is None:
            return
        if part.result.outcome == "pass":
            self._sorter.divert(part.result.grade, part.lead_mm, part.trail_mm)
            self._sorter.watch(part.lead_mm, part.trail_mm)
            if part.trail_mm > part.lead_mm + self._longest_mm:
                self._sorter.give_up(part.lead_mm + self._longest_mm, part.trail_mm)
        else:
            self._sorter.eject(part.lead_mm, part.trail_mm)

    def _badness(self, opinion: tuple[Outcome, str | None]) -> tuple[int, int]:
        outcome, grade = opinion
        grades = self._config.grades
        return _WORST_LAST.index(outcome), -1 if grade is None else (*grades, grade).index(grade)
