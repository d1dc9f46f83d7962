"""A station in this process, with a stand-in for its recipe, for tests of what surrounds it."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from queue import SimpleQueue
from threading import Event
from types import SimpleNamespace

import numpy as np

from edge.bus.publisher import Publisher
from edge.capture.source import Source
from edge.config import Config, StationConfig
from edge.config.plant import PlantConfig
from edge.messages import BusVerdict, Status, Verdict
from edge.picture import Picture
from edge.station.clock import Clock
from edge.station.station import Station

PATIENCE_S = 30
SENDER = {"station": "top", "recipe": "1f", "time": datetime(2030, 1, 2, tzinfo=UTC), "origin": "replay"}


def verdict(seq, run="a"):
    return BusVerdict(source="a.png", outcome="pass", run=run, seq=seq, part=seq, latency_ms=1.5, **SENDER)


def status(state, next_seq, run="a"):
    return Status(run=run, recipe_name="oak", state=state, next_seq=next_seq, counts={}, dropped=0, **SENDER)


def free_port():
    """The one above it is free too, for a station's commands."""
    while True:
        with suppress(OSError, OverflowError), ExitStack() as probes:
            port = probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            probes.enter_context(socket.create_server(("127.0.0.1", port + 1)))
            return port


def eventually(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return result


class Given(Source):
    def __init__(self, frames, origin="simulated", moving=False):
        self.frames, self.origin, self.moving, self.fps = frames, origin, moving, None


class FedStation:
    """Inspects a frame whenever it is fed one, and passes it. `sent` holds its messages."""

    def __init__(self, endpoint="tcp://127.0.0.1:*", name="top", recipe=None, parts="frames", **plant):
        self.sent, self.notes, self._frames, self._stop = [], [], SimpleQueue(), Event()
        inspector = SimpleNamespace(name="oak", recipe=SimpleNamespace(id="1f"), warm_up=lambda: None)
        inspector.inspect_part = lambda part: Verdict(source=part.source, outcome="pass")
        source = Given(self._pictures)
        settings = StationConfig(name=name, recipe=recipe, parts=parts, workers=1, queue_frames=1000)
        config = Config(station=settings, plant=PlantConfig(**plant))
        publisher = Publisher(endpoint, keys=config.plant.keys)
        self.endpoint = publisher.endpoint
        hooks = {"on_message": self.sent.append, "note": self.notes.append}
        self.station = Station(config, source, inspector, publisher, self._stop, Clock(), **hooks)
        self._running = ThreadPoolExecutor(1).submit(self.station.run)
        self.first = eventually(lambda: next((each for each in self.sent if each.state == "running"), None))

    @property
    def verdicts(self):
        return [message for message in self.sent if isinstance(message, BusVerdict)]

    def feed(self, frames):
        expected = len(self.verdicts) + frames
        for _ in range(frames):
            self._frames.put(True)
        eventually(lambda: len(self.verdicts) == expected)

    def close(self):
        self._frames.put(False)
        self._stop.set()
        self._running.result(PATIENCE_S)

    def _pictures(self):
        while self._frames.get():
            yield Picture.from_bgr(np.zeros((64, 64, 3), np.uint8))


class Stations(ExitStack):
    def __call__(self, *arguments, **settings):
        station = FedStation(*arguments, **settings)
        self.callback(station.close)
        return station
