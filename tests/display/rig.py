"""A display on a free loopback port, and stations for it, each on a thread of the test's process."""

import json
import time
import urllib.error
import urllib.request
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Event
from typing import NamedTuple

from edge.bus.publisher import Publisher
from edge.config import Config, SimConfig, StationConfig
from edge.config.display import DisplayConfig
from edge.messages import BusVerdict
from edge.nodes.display.login import set_password
from edge.nodes.display.node import run_display
from edge.station.clock import Clock
from edge.station.shelf import load_for_station
from edge.station.sources import open_for_station
from edge.station.station import Station

PASSWORD = "sorting line"
NO_STATION = "ipc:///nonexistent/station"
SMALL_BELT = SimConfig(width_px=416, height_px=312)


def wait_until(condition, limit_s=30):
    deadline_s = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.02)
    return result


def verdict(seq, outcome="pass", **fields):
    """For feeding an archive."""
    usual = {"source": "sim", "station": "top", "run": "r1", "part": seq, "recipe": "a1", "origin": "simulated"}
    return BusVerdict(seq=seq, outcome=outcome, **{**usual, "time": datetime.now(UTC), "latency_ms": 9.0, **fields})


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Site:
    """A running display: its `url`, its `display` (the state), and a client that keeps the login's cookie."""

    def __init__(self, served):
        self.display, self.url = served
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(*handlers)

    def get(self, path, headers=None):
        return self._send(path, None, headers or {})

    def post(self, path, body=None, headers=None):
        """As the page would, unless `headers` are given. `body` is bytes, or goes as JSON."""
        content = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        return self._send(path, content, {"Origin": self.url} if headers is None else headers)

    def log_in(self, page=None):
        """This client, or else a browser's page."""
        if page:
            assert page.request.post(
                f"{self.url}/api/login", data={"password": PASSWORD}, headers={"Origin": self.url}
            ).ok
        else:
            assert self.post("/api/login", {"password": PASSWORD}).status == 200
        return self

    def _send(self, path, content, headers):
        try:
            with self._opener.open(urllib.request.Request(self.url + path, content, headers), timeout=60) as reply:
                return Reply(reply.status, reply.headers, reply.read())
        except urllib.error.HTTPError as reply:
            return Reply(reply.code, reply.headers, reply.read())


@contextmanager
def running_display(data, *endpoints, password=PASSWORD, **settings):
    if password:
        set_password(data, password)
    config, stop, ready = (
        DisplayConfig(**{"stations": endpoints or (NO_STATION,), "port": 0, **settings}),
        Event(),
        Future(),
    )
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_display, config, data, None, stop, print, ready.set_result)
        try:
            if wait_until(lambda: ready.done() or running.done()) and ready.done():
                yield Site(ready.result())
        finally:
            stop.set()
            running.result()


@contextmanager
def running_station(recipe=None, *, name="top", publish="tcp://127.0.0.1:*", fps=4, sim=SMALL_BELT, **sections):
    """A real station on the simulated belt; yields its endpoint. `recipe` is a path, "softwood" or None."""
    station = StationConfig(name=name, source="sim", recipe=recipe and str(recipe), fps=fps, workers=1)
    config, stop = Config(**{"station": station, "sim": sim, **sections}), Event()
    source = open_for_station(config.station.source, config)
    inspector = recipe and load_for_station(str(recipe), config, source)
    publisher = Publisher(publish)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(Station(config, source, inspector, publisher, stop, Clock()).run)
        try:
            yield publisher.endpoint
        finally:
            stop.set()
            running.result()
