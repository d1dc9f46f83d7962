"""Simulated belt, tracking, inspection, conveyor, latching pins and a watchdog relay, joined in virtual time.

All that decides is the product's own code. Sockets and threads are left out: messages take a fixed time.
"""

import heapq
import itertools
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from msgspec import structs

from edge.capture.sim.line import SimulatedLine
from edge.commands import Answer
from edge.config.belt import BeltConfig
from edge.config.conveyor import ConveyorConfig, EncoderConfig, GateConfig, PermitConfig
from edge.messages import BusVerdict, Stretch
from edge.nodes.conveyor.core import Conveyor, safe_levels
from edge.station.tracked import Tracked

TICK_S = 0.001
INSPECTING_S, NETWORK_S, RELAY_S = 0.06, 0.001, 0.1
CLOCK_OFFSET_S, CLOCK_DRIFT = 54_321.0, 200e-6
FAULTS = ("station killed", "station frozen", "cut off", "node killed", "node frozen")
PERMIT_PIN, WIDTH_MM = 26, 312


def conveyor_config(lanes, distance_mm):
    sides = np.linspace(-WIDTH_MM / 2, WIDTH_MM / 2, lanes + 1).tolist()
    gates = tuple(
        GateConfig(name=f"lane {lane}", pin=lane, distance_mm=distance_mm, lane_mm=lane_mm, lead_ms=8, margin_mm=3)
        for lane, lane_mm in enumerate(itertools.pairwise(sides))
    )
    encoder = EncoderConfig(pin=27, mm_per_count=0.5)
    return ConveyorConfig(gates=gates, encoder=encoder, permit=PermitConfig(pin=PERMIT_PIN), origins=("simulated",))


class Said(NamedTuple):
    """A verdict, at its place on the true belt."""

    lead_mm: float
    trail_mm: float
    across_mm: tuple[float, float]
    outcome: str


class Loop:
    gate_error_mm = 0  # how much further downstream the gates really are

    def __init__(self, sim, inspector, config, faults=()):
        """`faults` are (start_s, end_s, one of FAULTS)."""
        self.sim, self.line, self.inspector, self.config, self.faults = (
            sim,
            SimulatedLine(sim),
            inspector,
            config,
            faults,
        )
        self.said, self.blasts = [], defaultdict(list)  # for each pin, the travel at which air starts and stops
        self._mail, self._numbers = [], itertools.count()
        self._levels, self._toggled_s = safe_levels(config), -math.inf
        self._frames_s, self._travels_mm = [], []  # by the station's clock
        self._station = self._node = None

    def run(self):
        parts = self.line.parts(0, math.inf)
        end_mm = max(part.trail_mm for part in parts) + self.config.gates[0].distance_mm + 50
        belt_s = travel_mm = stood_s = frame_s = 0.0  # the belt's own time stands while the relay holds it
        ticks = itertools.count()
        while travel_mm < end_mm:
            now_s = next(ticks) * TICK_S
            fault = next((name for start_s, end_s, name in self.faults if start_s <= now_s < end_s), None)
            permitted = now_s - self._toggled_s < RELAY_S
            belt_s, stood_s = (belt_s + TICK_S, 0) if permitted else (belt_s, stood_s + TICK_S)
            travel_mm = self.line.travel_mm(belt_s)
            if stood_s > 60:
                raise RuntimeError(f"the line stays stopped: {self._node and self._node.hold}")
            if now_s >= frame_s:
                frame_s += 1 / self.sim.fps
                self._capture(now_s, belt_s, fault)
            self._convey(now_s, belt_s, travel_mm, fault, permitted)
        return self._scored(parts)

    def _capture(self, now_s, belt_s, fault):
        if fault == "station killed":
            self._station = None
        if fault in ("station killed", "station frozen"):
            return
        if self._station is None:
            self._station, self._run, self._seq = Tracked(BeltConfig(readout_ms=self.sim.readout_ms)), str(now_s), 0
        at_s = _station_time(now_s)
        self._frames_s.append(at_s)
        self._travels_mm.append(self.line.travel_mm(belt_s))
        orders, cleared = self._station.take(self.line.frame_at(belt_s), at_s)
        sender = {"station": "edge", "run": self._run, "origin": "simulated"}
        for order in orders:
            verdict, place = order.verdict(self.inspector), order.place
            stamp = {"recipe": "", "time": datetime.now(UTC), "latency_ms": 1000 * INSPECTING_S, "place": place}
            self._post(
                now_s + INSPECTING_S,
                BusVerdict(**structs.asdict(verdict), **sender, **stamp, seq=self._seq, part=order.part),
            )
            self._seq += 1
            if place:
                travel_mm = float(np.interp(place.at_s, self._frames_s[-2000:], self._travels_mm[-2000:]))
                self.said.append(
                    Said(travel_mm - place.lead_mm, travel_mm - place.trail_mm, place.across_mm, verdict.outcome)
                )
        if cleared:
            self._post(now_s + INSPECTING_S, Stretch(**sender, next_seq=self._seq, start=cleared[0], end=cleared[1]))

    def _post(self, due_s, message):
        heapq.heappush(self._mail, (due_s, next(self._numbers), message))

    def _convey(self, now_s, belt_s, travel_mm, fault, permitted):
        if fault == "node killed":
            self._node = None  # and the pins stay as they are
        elif self._node is None:
            self._node, self._levels = Conveyor(self.config, now_s, round(now_s * 1e6)), safe_levels(self.config)
            self._zero_mm, self._count, self._due_s = travel_mm, 0, now_s
        awake = self._node is not None and fault != "node frozen"
        while self._mail and self._mail[0][0] <= now_s and fault != "node frozen":
            message = heapq.heappop(self._mail)[2]
            if awake and fault != "cut off":
                (self._node.answered if isinstance(message, Answer) else self._node.receive)(message, now_s)
                self._due_s = now_s
        if awake:
            if (count := int((travel_mm - self._zero_mm) / self.config.encoder.mm_per_count)) != self._count:
                self._node.count(count, now_s)
                self._count, self._due_s = count, now_s
            if now_s >= self._due_s:
                self._step(now_s, fault)
        for gate in self.config.gates:
            blowing, edges = self._levels[gate.pin] and permitted, self.blasts[gate.pin]
            if blowing != len(edges) % 2:  # the valve follows late, but the relay's cut is taken to act at once
                edges.append(max([self.line.travel_mm(belt_s + permitted * gate.lead_ms / 1000), *edges[-1:]]))

    def _step(self, now_s, fault):
        step = self._node.step(now_s)
        self._levels |= step.levels
        self._due_s = step.next_s
        if PERMIT_PIN in step.levels:
            self._toggled_s = now_s
        for _, command in step.commands if self._station and fault is None else ():
            answer = Answer(id=command.id, station="edge", run=self._run, now_s=_station_time(now_s + NETWORK_S))
            self._post(now_s + 2 * NETWORK_S, answer)

    def _scored(self, parts):
        said, score = sorted(self.said), Counter(parts=len(parts), verdicts=len(self.said))
        leads, longest_mm = [each.lead_mm for each in said], max(each.trail_mm - each.lead_mm for each in said)
        for part in parts:
            middle_mm, across_mm = (part.lead_mm + part.trail_mm) / 2, sum(part.across_mm) / 2
            gate = next(gate for gate in self.config.gates if gate.lane_mm[0] <= across_mm < gate.lane_mm[1])
            near = said[bisect_left(leads, part.lead_mm - longest_mm - 20) : bisect_right(leads, part.trail_mm + 20)]
            own = [
                each.outcome
                for each in near
                if each.lead_mm <= middle_mm <= each.trail_mm and each.across_mm[0] <= across_mm <= each.across_mm[1]
            ]
            ejected = bisect_right(self.blasts[gate.pin], middle_mm + gate.distance_mm + self.gate_error_mm) % 2 == 1
            reach_mm = gate.margin_mm + self.sim.speed_mm_s * (gate.least_pulse_ms + gate.lead_ms) / 1000
            in_reach = any(
                each.outcome != "pass"
                and each.lead_mm - reach_mm <= middle_mm <= each.trail_mm + reach_mm
                and each.across_mm[0] - gate.margin_mm < gate.lane_mm[1]
                and each.across_mm[1] + gate.margin_mm > gate.lane_mm[0]
                for each in near
            )
            passes = "pass" in own and not set(own) - {"pass"}
            score["with one verdict"] += len(own) == 1
            score["unsure"] += "unsure" in own
            score["ejected"] += ejected
            score["through, though not inspected"] += not ejected and not set(own) - {"error"}
            score["through, though rejected"] += not ejected and bool(set(own) - {"error"}) and "pass" not in own
            score["passed, but ejected beside a reject"] += passes and ejected and in_reach
            score["passed, but ejected beyond a pulse's reach"] += passes and ejected and not in_reach
            score["defective"] += part.defective
            score["defective and through"] += part.defective and not ejected
        return score


def _station_time(now_s):
    return CLOCK_OFFSET_S + now_s * (1 + CLOCK_DRIFT)
