"""The bridge's loop."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

import zmq

from edge.bus.feed import Feed
from edge.bus.news import News
from edge.bus.sequence import Lost, Position, Sequence
from edge.bus.wire import checked_endpoint
from edge.errors import EdgeError
from edge.files import printable
from edge.messages import BusVerdict, Status
from edge.nodes.bridge.broker import Broker
from edge.nodes.bridge.letters import letter_for
from edge.nodes.bridge.spool import Spool
from edge.nodes.bridge.state import claim
from edge.service import Supervisor

_SAVE_EVERY_S = 1.0  # a bridge that is killed sends this much twice
_BUSY_SLEEP_S, _IDLE_SLEEP_S = 0.005, 0.1
_PARTING_S = 1.0
_STATUS_EVERY_S = 10.0
_FULL = "the spool is full, so verdicts wait in the stations' journals; bring the broker back, or raise --spool-mb"
_UNSAVED = "{}: cannot be written, so verdicts wait in memory; free some space on its disk, or check the card"


def run_bridge(
    endpoints: Iterable[str],
    keys: str | None,
    broker: Broker,
    folder: Path,
    spool_mb: float,
    stop: Event,
    warn: Callable[[str], None],
) -> None:
    """Until `stop` is set."""
    addresses = dict.fromkeys(map(checked_endpoint, endpoints))
    with claim(folder) as state, ThreadPoolExecutor(1) as prober, ExitStack() as opened:
        spool, news, feeds = Spool(folder / "spool", round(spool_mb * 1e6), warn), News(warn), []
        for address in addresses:
            position = state.positions.setdefault(address, Position())
            clerk = _Clerk(address, spool, warn)
            sequence = Sequence(position, clerk.post, lambda: not spool.is_full, "bridge")
            feeds.append(opened.enter_context(closing(Feed(address, keys, sequence, prober, warn, clerk.hear))))
        courier = _Courier(spool, opened.enter_context(broker))

        def save() -> str | None:
            """Returns why it failed. Verdicts go on from memory meanwhile, as the broker needs no disk."""
            if not spool.save():  # first, because the state says that the spool has them
                return spool.fault
            try:
                state.save()
            except EdgeError as error:
                return str(error)
            return None

        save_due_s, supervisor = 0.0, Supervisor()
        while not stop.is_set():
            sockets = [socket for feed in feeds for socket in feed.sockets]
            zmq.select(sockets, [], [], _BUSY_SLEEP_S if courier.is_busy else _IDLE_SLEEP_S)
            courier.attend()
            if (now_s := time.monotonic()) >= save_due_s:
                fault, save_due_s = save(), now_s + _SAVE_EVERY_S
                news.tell(_UNSAVED.format(printable(folder)) if fault else _FULL if spool.is_full else None)
                supervisor.describe("connected to the broker" if broker.is_connected else "waiting for the broker")
            for feed in feeds:
                feed.attend(now_s)
            courier.attend()
            supervisor.progress()
        supervisor.stopping()
        courier.finish()
        if fault := save():
            raise EdgeError(fault)


class _Clerk:
    """Puts one station's verdicts and losses in the spool, and its status when that is news."""

    def __init__(self, endpoint: str, spool: Spool, warn: Callable[[str], None]) -> None:
        self._endpoint, self._spool, self._warn = endpoint, spool, warn
        self._told: tuple[str, str, str] | None = None
        self._status_due_s = -math.inf

    def post(self, message: BusVerdict | Lost) -> None:
        if isinstance(message, Lost):
            self._warn(f"{self._endpoint}: {message}")
        self._spool.add(letter_for(message))

    def hear(self, message: BusVerdict | Status) -> None:
        if isinstance(message, Status) and not self._spool.is_full:
            gist, now_s = (message.run, message.state, message.recipe), time.monotonic()
            if gist != self._told or now_s >= self._status_due_s:
                self._told, self._status_due_s = gist, now_s + _STATUS_EVERY_S
                self._spool.add(letter_for(message))


class _Courier:
    """Takes the spool's batches to the broker. A batch leaves the spool when all of it is acknowledged."""

    def __init__(self, spool: Spool, broker: Broker) -> None:
        self._spool, self._broker = spool, broker
        self._under_way = False

    @property
    def is_busy(self) -> bool:
        return self._broker.is_connected and not self._spool.is_empty

    def attend(self) -> None:
        if self._under_way and self._broker.has_taken_all:
            self._spool.batch_taken()
            self._under_way = False
        if not self._under_way and self._broker.is_connected and (batch := self._spool.next_batch()):
            self._broker.send(batch)
            self._under_way = True

    def finish(self) -> None:
        """Wait a moment for the last acknowledgements, so that an orderly restart sends nothing twice."""
        deadline_s = time.monotonic() + _PARTING_S
        while self.is_busy and time.monotonic() < deadline_s:
            time.sleep(_BUSY_SLEEP_S)
            self.attend()
