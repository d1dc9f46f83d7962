"""Which gates take a part."""

import math

from edge.config.conveyor import ConveyorConfig
from edge.nodes.conveyor.counts import Counts
from edge.nodes.conveyor.gate import Gate, GoodPart
from edge.nodes.conveyor.odometer import Odometer

Across = tuple[float, float] | None  # None is the whole width


class Sorter:
    def __init__(self, config: ConveyorConfig) -> None:
        self.counts = Counts()
        self.gates = [Gate(gate, self.counts) for gate in config.gates]
        self._reject_gates = [gate for gate in self.gates if not gate.config.grades]
        self._grade_gates: dict[str | None, list[Gate]] = {}
        for gate in self.gates:
            for grade in gate.config.grades:
                self._grade_gates.setdefault(grade, []).append(gate)

    def decided_mm(self, belt: Odometer, now_s: float) -> float:
        """Belt up to here has reached a reject gate, and no verdict can save it."""
        motion = (belt.mm_at(now_s), belt.speed_mm_s(now_s))
        return max((gate.aim_at(*motion) + gate.config.margin_mm for gate in self._reject_gates), default=-math.inf)

    def give_up(self, from_mm: float, to_mm: float) -> None:
        """Eject whatever lies on belt that was not inspected."""
        for gate in self._reject_gates:
            gate.eject(from_mm, to_mm)

    def eject(self, lead_mm: float, trail_mm: float, across_mm: Across = None) -> None:
        for gate in _in_lane(self._reject_gates, across_mm):
            gate.eject(lead_mm, trail_mm)

    def watch(self, lead_mm: float, trail_mm: float, across_mm: Across = None) -> None:
        """Count a good part if it is lost to a neighbour's pulse."""
        part = GoodPart(trail_mm, lead_mm)
        for gate in _in_lane(self._reject_gates, across_mm):
            gate.watch(part)

    def divert(self, grade: str | None, lead_mm: float, trail_mm: float, across_mm: Across = None) -> None:
        """Send a good part to its grade's gate, if it has one."""
        for gate in _in_lane(self._grade_gates.get(grade, []), across_mm):
            if gate.aim_mm <= lead_mm:
                gate.eject(lead_mm, trail_mm)


def _in_lane(gates: list[Gate], across_mm: Across) -> list[Gate]:
    """The gates whose lanes the part touches, or else the nearest."""
    if across_mm is None or len(gates) < 2:
        return gates
    low_mm, high_mm = sorted(across_mm)
    lanes = (gate.config.lane_mm or (-math.inf, math.inf) for gate in gates)
    apart_mm = [max(lane[0] - high_mm, low_mm - lane[1], 0.0) for lane in lanes]
    least_mm = min(apart_mm)
    return [gate for gate, mm in zip(gates, apart_mm, strict=True) if mm == least_mm]
