"""The conveyor's decisions, with no socket, pin or clock of its own.

Tell it what happened, call `step`, do what the step says, and call `step` again at `next_s` or after the next event:

    gate = GateConfig(name="reject", pin=17, distance_mm=600, lead_ms=8)
    config = ConveyorConfig(speed_mm_s=500, gates=(gate,), permit=PermitConfig(pin=27), origins=("simulated",))
    conveyor = Conveyor(config, now_s)        # obeys the station "edge", unless `stations` names others

    conveyor.receive(message, now_s)          # a BusVerdict, a Stretch or a Status
    conveyor.answered(answer, now_s)          # it must have Pings answered before it trusts a station's times
    conveyor.count(encoder_count, at_s)       # with an encoder: the counts since the start, at each edge or polled
    conveyor.running(True, at_s)              # with `running_pin`
    conveyor.eye(blocked, at_s)               # with a photo-eye

    step = conveyor.step(now_s)
    for pin, level in step.levels.items(): ...       # only changes, from `safe_levels(config)` on; True is high
    for station, command in step.commands: ...       # send it to the station of that name
    wake_s = step.next_s                             # later than now_s, by 0.2 s at most

All times are the node's own. A step that comes more than 0.1 s after `next_s` means that the node was frozen, and the
belt then in flight is ejected. `counts` has the totals, and `hold` says why the run permit is withdrawn.
"""

import itertools
import math
from typing import Literal, NamedTuple

from edge.bus.wire import HEARTBEAT_S, Message
from edge.commands import Answer, Command, LoadRecipe
from edge.config.conveyor import ConveyorConfig
from edge.messages import BusVerdict, Status, Stretch
from edge.nodes.conveyor.link import Link
from edge.nodes.conveyor.odometer import Counted, Timed
from edge.nodes.conveyor.permit import Permit
from edge.nodes.conveyor.sorter import Sorter
from edge.nodes.conveyor.tracked import TrackedStation
from edge.nodes.conveyor.triggered import Result, TriggeredParts

FROZEN_S = 0.1
_REST_AFTER_S = 2.0  # a valve's coil must not stay on for as long as the belt stands
_PARTS_THAT_PROVE_MOTION = 5
_LOADING_S = 60.0
_NUDGE_S = 1e-6  # so that rounding cannot wake us just short of an edge

RecipeChange = Literal["none", "loading", "loaded", "refused"]


class Step(NamedTuple):
    levels: dict[int, bool]
    commands: list[tuple[str, Command]]
    results: list[Result]  # of triggered parts, in their order
    next_s: float


def safe_levels(config: ConveyorConfig) -> dict[int, bool]:
    """Every output, with its valve shut and no permit."""
    return {gate.pin: gate.active_low for gate in config.gates} | ({config.permit.pin: False} if config.permit else {})


class Conveyor:
    def __init__(self, config: ConveyorConfig, now_s: float, first_id: int = 1, sorter: Sorter | None = None) -> None:
        """Ids of commands count up from `first_id`, which should differ from one start to the next."""
        self._sorter = sorter or Sorter(config)
        self.config, self.counts = config, self._sorter.counts
        self.hold: str | None = "starting"
        self.recipe_change: RecipeChange = "none"
        self._ids = itertools.count(first_id)
        self._belt = (
            Counted(config.encoder.mm_per_count, now_s) if config.encoder else Timed(config.speed_mm_s or 0.0, now_s)
        )
        self._links = {link.name: Link(link) for link in config.links}
        self._triggered = TriggeredParts(config, list(self._links.values()), self._belt, self._sorter)
        tracking = {} if config.triggered else self._links
        self._tracked = {
            name: TrackedStation(config, link, self._belt, self._sorter) for name, link in tracking.items()
        }
        self._permit = Permit(config.permit) if config.permit else None
        self._levels = safe_levels(config)
        self._commands: list[tuple[str, Command]] = []
        self._loading: dict[int, str] = {}  # the stations that have yet to answer, by the command's id
        self._loading_until_s = self._due_s = math.inf
        self._behind_since: float | None = None  # the stations' progress when they fell behind
        self._parts_at_standstill = 0
        self._granted_s = -math.inf  # when the permit last began
        self._blind_to_stops = not config.encoder and config.running_pin is None
        if config.triggered:
            self._eject_all_in_flight(now_s)
        if config.running_pin is not None:
            self.running(False, now_s)

    def receive(self, message: Message, now_s: float) -> None:
        link = self._links.get(message.station)
        if link is None or message.origin not in self.config.origins:
            self.counts.ignored += isinstance(message, BusVerdict)
            if link:
                link.trouble = f"sends {message.origin} verdicts, which conveyor.origins does not allow"
        elif isinstance(message, Status) and message.is_last:
            link.alive_until_s, link.trouble = -math.inf, f"has {message.state}"
        elif self.config.triggered:
            self._hear_triggered(link, message, now_s)
        elif isinstance(message, Stretch):
            self._tracked[message.station].stretch(message, now_s)
        elif isinstance(message, BusVerdict):
            self._tracked[message.station].verdict(message, now_s)
            if message.outcome in ("pass", "reject"):  # a hand over a standing belt is only unsure
                self._note_part(now_s - message.latency_ms / 1000)

    def answered(self, answer: Answer, now_s: float) -> None:
        if (link := self._links.get(answer.station)) is None:
            return
        link.answered(answer, now_s)
        if self._loading.pop(answer.id, None):
            if answer.error:
                self.recipe_change, self._loading = "refused", {}
            elif not self._loading:
                self.recipe_change = "loaded"
        elif answer.error:
            self._triggered.opinion(answer.station, answer.id, "error", None)

    def count(self, encoder_count: int, at_s: float) -> None:
        assert isinstance(self._belt, Counted)
        self._belt.count(encoder_count, at_s)

    def running(self, running: bool, at_s: float) -> None:
        assert isinstance(self._belt, Timed)
        self._belt.set_running(running, at_s)

    def eye(self, blocked: bool, at_s: float) -> None:
        self._triggered.eye(blocked, at_s, self._ids)
        if blocked:
            self._note_part(at_s)

    def trigger(self, part_id: int, at_s: float) -> None:
        """A PLC announces a part, whose result will carry `part_id`."""
        self._triggered.announce(next(self._ids), part_id, at_s)
        self._note_part(at_s)

    def load_recipe(self, name: str, now_s: float) -> None:
        """Ask every station; `recipe_change` tells how it goes."""
        self._loading = {next(self._ids): station for station in self._links}
        self._commands += [(station, LoadRecipe(id=each, name=name)) for each, station in self._loading.items()]
        self.recipe_change, self._loading_until_s = "loading", now_s + _LOADING_S

    def step(self, now_s: float) -> Step:
        if now_s > self._due_s + FROZEN_S:  # edges and counts of that time bear the wrong times, or are lost
            self.counts.gaps += 1
            self._eject_all_in_flight(now_s)
        commands, self._commands = self._commands, []
        results: list[Result] = []
        due_s = self._triggered.step(now_s, commands, results) if self.config.triggered else math.inf
        for name, link in self._links.items():
            if now_s >= link.ping_due_s:
                commands.append((name, link.ping(next(self._ids), now_s)))
            due_s = min(due_s, link.ping_due_s)
        if self._loading and now_s >= self._loading_until_s:
            self.recipe_change, self._loading = "refused", {}
        if now_s < self._belt.stands_from_s:
            self._parts_at_standstill, due_s = 0, min(due_s, self._belt.stands_from_s)
        cleared_mm = min((each.cleared_mm for each in self._tracked.values()), default=self._triggered.cleared_mm)
        due_s = min(due_s, self._step_permit(now_s, cleared_mm), self._step_gates(now_s, cleared_mm))
        self._due_s = max(due_s, now_s) + _NUDGE_S
        return Step(self._changed_levels(), commands, results, self._due_s)

    def _hear_triggered(self, link: Link, message: Message, now_s: float) -> None:
        if isinstance(message, BusVerdict) and message.trigger is not None:
            in_time = self._triggered.opinion(message.station, message.trigger, message.outcome, message.grade)
            self.counts.late += not in_time
        elif not (isinstance(message, Status) and message.state == "running"):
            return
        link.lives_until(now_s + max(self.config.silence_ms / 1000, 3 * HEARTBEAT_S))

    def _note_part(self, at_s: float) -> None:
        """Parts that keep coming on a belt that seems to stand show a broken encoder."""
        if self.config.gates and at_s > self._belt.stands_from_s + _REST_AFTER_S:
            self._parts_at_standstill += 1

    @property
    def _lost_the_belt(self) -> bool:
        return self._parts_at_standstill >= _PARTS_THAT_PROVE_MOTION

    def _eject_all_in_flight(self, now_s: float) -> None:
        seen_mm = max((each.seen_mm(now_s) for each in self._tracked.values()), default=self._belt.mm_at(now_s))
        self._sorter.give_up(-math.inf, seen_mm)

    def _step_gates(self, now_s: float, cleared_mm: float) -> float:
        belt_mm, speed_mm_s = self._belt.mm_at(now_s), self._belt.speed_mm_s(now_s)
        resting = now_s > max(self._belt.stands_from_s, self._granted_s) + _REST_AFTER_S
        due_s = math.inf
        for gate in self._sorter.gates:
            if gate.config.grades:
                gate_due_s = gate.step(now_s, belt_mm, speed_mm_s, math.inf, resting)
            elif self._lost_the_belt:
                gate_due_s = gate.step(now_s, belt_mm, speed_mm_s, -math.inf, resting=False)
            else:
                gate_due_s = gate.step(now_s, belt_mm, speed_mm_s, cleared_mm, resting)
            due_s = min(due_s, gate_due_s)
        return due_s

    def _step_permit(self, now_s: float, cleared_mm: float) -> float:
        held, self.hold = self.hold, self._reason_to_hold(now_s, cleared_mm)
        if self._permit is None:
            return math.inf
        if held and not self.hold:
            if self._blind_to_stops and math.isfinite(self._granted_s):  # the relay may have stopped the belt meanwhile
                self._eject_all_in_flight(now_s)
            self._granted_s = now_s
        return self._permit.step(now_s, granted=not self.hold)

    def _reason_to_hold(self, now_s: float, cleared_mm: float) -> str | None:
        if self._lost_the_belt:
            return "parts keep coming, but the belt seems to stand; check the encoder or the running contact"
        weakest = min(self._links.values(), key=lambda link: link.alive_until_s)
        if now_s >= weakest.alive_until_s:
            return f"station {weakest.config.name} {weakest.trouble}"
        stopping_mm = self._belt.speed_mm_s(now_s) * self.config.permit.stop_ms / 1000 if self.config.permit else 0.0
        room_mm = cleared_mm - self._sorter.decided_mm(self._belt, now_s)
        # A part that stands in the picture is cleared only once the belt moves. Where we cannot tell how far the belt
        # ran since the station first saw it, the belt must run, with the gate open, or it would stand for ever.
        must_run = room_mm < 0 and (self._blind_to_stops or cleared_mm == -math.inf)
        # Once the belt has stopped there is room again; only news from the stations may start it.
        if (room_mm < stopping_mm and not must_run) or self._behind_since == weakest.alive_until_s:
            self._behind_since = weakest.alive_until_s
            return "belt that is not inspected yet is too near the reject gate"
        return None

    def _changed_levels(self) -> dict[int, bool]:
        levels = {gate.config.pin: gate.is_open != gate.config.active_low for gate in self._sorter.gates}
        if self._permit:
            levels[self._permit.config.pin] = self._permit.level
        changed = {pin: level for pin, level in levels.items() if level != self._levels[pin]}
        self._levels = levels
        return changed
