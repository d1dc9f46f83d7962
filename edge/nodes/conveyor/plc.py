"""The handshakes with a PLC, as registers. docs/modbus.md has the map."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from edge.nodes.conveyor.core import Conveyor
from edge.nodes.conveyor.triggered import Result

STATUS_ADDRESS = 100
MOST_UNREAD = 64
_OUTCOME_CODES = {"pass": 1, "reject": 2, "unsure": 3, "error": 4}
_RECIPE_CODES = {"none": 0, "loading": 1, "loaded": 2, "refused": 3}
_WORD = 2**16


class Control(NamedTuple):
    """What the PLC writes, from address 0."""

    trigger: int = 0
    part_id: int = 0
    result_ack: int = 0
    recipe: int = 0
    load_recipe: int = 0
    clear_overrun: int = 0


class Report(NamedTuple):
    """What the PLC reads, from `STATUS_ADDRESS`."""

    heartbeat: int = 0
    online: int = 0
    ready: int = 0
    trigger_ack: int = 0
    result_valid: int = 0
    outcome: int = 0
    grade: int = 0
    part_id: int = 0
    result_number: int = 0
    overrun: int = 0
    recipe_state: int = 0
    recipe: int = 0
    passed: int = 0
    rejected: int = 0
    good_lost: int = 0


class PlcBlock:
    def __init__(self, conveyor: Conveyor, recipes: Sequence[str]) -> None:
        self._conveyor, self._recipes = conveyor, recipes
        self._takes_triggers = conveyor.config.triggered and not conveyor.config.eye
        self._control = Control()
        self._unread: deque[tuple[int, Result]] = deque()
        self._results = self._asked_recipe = 0
        self._overrun = self._shown = False

    def written(self, control: Control, at_s: float) -> None:
        before, self._control = self._control, control
        if control.trigger and not before.trigger and self._takes_triggers:
            self._conveyor.trigger(control.part_id, at_s)
        if control.result_ack and not before.result_ack and self._shown:
            self._unread.popleft()
            self._shown = False
        if control.clear_overrun and not before.clear_overrun:
            self._overrun = False
        if control.load_recipe and not before.load_recipe:
            self._asked_recipe = control.recipe if 1 <= control.recipe <= len(self._recipes) else 0
            if self._asked_recipe:
                self._conveyor.load_recipe(self._recipes[control.recipe - 1], at_s)

    def report(self, results: Sequence[Result], now_s: float) -> Report:
        """The registers, after a step that gave `results`."""
        for result in results:
            self._results += 1
            if len(self._unread) < MOST_UNREAD:
                self._unread.append((self._results, result))
            else:
                self._overrun = True
        conveyor, control = self._conveyor, self._control
        change = conveyor.recipe_change if self._asked_recipe else "refused"
        online, busy = conveyor.hold is None, conveyor.recipe_change == "loading" or len(self._unread) >= MOST_UNREAD
        report = Report(
            heartbeat=int(now_s * 10) % _WORD,
            online=int(online),
            ready=int(online and self._takes_triggers and not busy and not control.trigger),
            trigger_ack=int(self._takes_triggers and control.trigger != 0),
            overrun=int(self._overrun),
            recipe_state=_RECIPE_CODES[change if control.load_recipe else "none"],
            recipe=self._asked_recipe if change == "loaded" else 0,
            passed=conveyor.counts.passed % _WORD,
            rejected=conveyor.counts.rejected % _WORD,
            good_lost=conveyor.counts.good_lost % _WORD,
        )
        self._shown = bool(self._unread) and not control.result_ack
        if not self._shown:
            return report
        number, result = self._unread[0]
        grades = conveyor.config.grades
        return report._replace(
            result_valid=1,
            outcome=_OUTCOME_CODES[result.outcome],
            grade=grades.index(result.grade) + 1 if result.grade in grades else 0,
            part_id=result.part_id,
            result_number=number % _WORD,
        )
