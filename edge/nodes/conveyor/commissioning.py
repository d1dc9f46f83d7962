"""Setting a line up: a pulse to check the wiring, and trial puffs to find a gate's delay."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from msgspec import structs

from edge.config.conveyor import ConveyorConfig, GateConfig
from edge.errors import WrongCallError
from edge.nodes.conveyor.core import safe_levels
from edge.nodes.conveyor.gate import Gate
from edge.nodes.conveyor.node import Node
from edge.nodes.conveyor.permit import Permit
from edge.nodes.conveyor.pins import Pins
from edge.nodes.conveyor.sorter import Across, Sorter

_RELAY_PULLS_IN_S = 0.5
_FIRST_STEP_SHARE = 0.05


def gate_named(config: ConveyorConfig, name: str) -> GateConfig:
    for gate in config.gates:
        if gate.name == name:
            return gate
    names = ", ".join(gate.name for gate in config.gates) or "it has none"
    raise WrongCallError(f"{name!r} is no gate of this conveyor; give one from the config ({names})")


def pulse_once(config: ConveyorConfig, gate: GateConfig, pulse_ms: float) -> None:
    """The run permit toggles meanwhile, since its relay feeds the valves."""
    permit = Permit(config.permit) if config.permit else None

    def wait(seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while (now_s := time.monotonic()) < end_s:
            due_s = end_s
            if permit:
                due_s = min(due_s, permit.step(now_s, granted=True))
                pins.set({permit.config.pin: permit.level})
            time.sleep(due_s - now_s)

    with Pins() as pins:
        pins.drive(safe_levels(config))
        wait(_RELAY_PULLS_IN_S if permit else 0.0)
        pins.set({gate.pin: not gate.active_low})
        wait(pulse_ms / 1000)


class TrialPuffs(Sorter):
    """Sorts nothing: one gate gives its shortest pulse at the middle of every part."""

    def __init__(self, gate: GateConfig) -> None:
        super().__init__(ConveyorConfig())
        # With a grade, it stays shut on belt that was not inspected.
        self.gates = [Gate(structs.replace(gate, grades=("any",), margin_mm=0.0), self.counts)]
        self.distance_mm = gate.distance_mm
        self._step_mm = gate.distance_mm * _FIRST_STEP_SHARE
        self._was_early: bool | None = None

    def eject(self, lead_mm: float, trail_mm: float, across_mm: Across = None) -> None:
        gate = self.gates[0]
        middle_mm = (lead_mm + trail_mm) / 2 + self.distance_mm - gate.config.distance_mm
        gate.eject(middle_mm, middle_mm)

    watch = eject

    def correct(self, early: bool) -> None:
        """Move the aim, by half as much each time that it has crossed the part."""
        if self._was_early not in (None, early):
            self._step_mm /= 2
        self._was_early = early
        self.distance_mm = max(self.distance_mm + (self._step_mm if early else -self._step_mm), 0.0)


def measure_distance_mm(
    config: ConveyorConfig,
    gate: GateConfig,
    keys: str | None,
    tell: Callable[[str], None],
    ask: Callable[[float], str],
) -> float:
    """`ask` is given the distance on trial, and answers "early", "late", "hit" or "again"."""
    puffs, stop = TrialPuffs(gate), Event()
    with Node(config, keys, tell, sorter=puffs) as node, ThreadPoolExecutor(1) as pool:
        running = pool.submit(node.run, stop)
        try:
            while (seen := ask(puffs.distance_mm)) != "hit" and not running.done():
                if seen != "again":
                    puffs.correct(early=seen == "early")
        finally:
            stop.set()
        running.result()
    return puffs.distance_mm
