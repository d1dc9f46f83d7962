"""A fake station's messages, and a conveyor in virtual time."""

import itertools
import math
from collections import defaultdict
from datetime import UTC, datetime
from heapq import heappop, heappush

from edge.commands import Answer, Ping
from edge.config.conveyor import ConveyorConfig, GateConfig
from edge.messages import BusVerdict, Line, Place, Status, Stretch
from edge.nodes.conveyor.core import Conveyor, safe_levels

REJECT = GateConfig(name="reject", pin=17, distance_mm=500)
_THEN = datetime(2020, 1, 1, tzinfo=UTC)


class FakeStation:
    def __init__(self, name="edge", offset_s=5000.0, drift=0.0, origin="live"):
        self.name, self.offset_s, self.drift, self.origin = name, offset_s, drift, origin
        self.run, self.seq, self.end = "first", 0, None

    def clock(self, at_s):
        return self.offset_s + at_s * (1 + self.drift)

    def answer(self, command, at_s, error=None):
        return Answer(id=command.id, station=self.name, run=self.run, now_s=self.clock(at_s), error=error)

    def verdict(self, outcome, at_s=None, across_mm=(-5, 5), **more):
        """For a part of 20 mm whose middle is in the picture's middle at `at_s`."""
        self.seq += 1
        place = None if at_s is None else Place(self.clock(at_s), 10, -10, across_mm)
        numbers = {"seq": self.seq - 1, "part": self.seq, "latency_ms": 1, "place": place}
        return BusVerdict(source="camera", outcome=outcome, recipe="r", time=_THEN, **self._sender, **numbers, **more)

    def stretch(self, at_s):
        """Up to the picture's middle."""
        end = Line(self.clock(at_s), 0.0)
        start, self.end = self.end or end, end
        return Stretch(**self._sender, next_seq=self.seq, start=start, end=end)

    def status(self, state="running"):
        fields = {"recipe": "r", "recipe_name": "r", "time": _THEN, "counts": {}, "dropped": 0}
        return Status(**self._sender, state=state, next_seq=self.seq, **fields)

    @property
    def _sender(self):
        return {"station": self.name, "run": self.run, "origin": self.origin}


class Rig:
    """By default the belt runs at 1 mm a millisecond, and the reject gate is 0.5 s from the camera."""

    def __init__(self, *stations, sorter=None, **settings):
        usual = {"gates": (REJECT,), "speed_mm_s": None if "encoder" in settings else 1000}
        self.config = ConveyorConfig(**usual | settings)
        self.stations = {station.name: station for station in stations or [FakeStation()]}
        self.station = next(iter(self.stations.values()))
        self.conveyor = Conveyor(self.config, 0.0, sorter=sorter)
        self.edges, self.results, self.commands = defaultdict(list), [], []
        self.on_command = lambda station, command: None
        self.now_s = self._due_s = 0.0
        self._events, self._order = [], itertools.count()

    def at(self, at_s, call):
        heappush(self._events, (at_s, next(self._order), call))

    def send(self, at_s, make):
        self.at(at_s, lambda: self.conveyor.receive(make(), at_s))

    def part(self, at_s, outcome, station=None, after_s=0.0, **more):
        self.send(at_s + after_s, lambda: (station or self.station).verdict(outcome, at_s, **more))

    def frames(self, from_s, to_s, station=None):
        for at_ms in range(round(from_s * 1000), round(to_s * 1000) + 1, 50):
            self.send(at_ms / 1000 + 0.02, lambda at_s=at_ms / 1000: (station or self.station).stretch(at_s))

    def run(self, until_s):
        while (now_s := min(self._due_s, self._events[0][0] if self._events else math.inf)) <= until_s:
            self.now_s = now_s
            if self._events and self._events[0][0] <= now_s:
                heappop(self._events)[2]()
            step = self.conveyor.step(now_s)
            assert step.next_s > now_s
            self._due_s = step.next_s
            self.results += step.results
            for pin, level in step.levels.items():
                self.edges[pin].append((now_s, level))
            for name, command in step.commands:
                self._deliver(self.stations[name], command)
        return self

    def pulses_ms(self, pin=17, after_s=0.7):
        """When the pin left its safe level and when it came back; by default without the ejection at the start."""
        times_ms = [round(at_s * 1000) for at_s, _ in self.edges[pin]]
        assert not times_ms or self.edges[pin][0][1] != safe_levels(self.config)[pin]
        return [pulse for pulse in itertools.zip_longest(times_ms[::2], times_ms[1::2]) if pulse[0] >= after_s * 1000]

    def _deliver(self, station, command):
        if isinstance(command, Ping):
            answer = station.answer(command, self.now_s + 0.001)
            self.at(self.now_s + 0.002, lambda: self.conveyor.answered(answer, self.now_s))
        else:
            self.commands.append((round(self.now_s * 1000), station.name, command))
            self.on_command(station, command)
