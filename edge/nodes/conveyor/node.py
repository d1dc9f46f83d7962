"""The conveyor in real time: sockets, pins and the Modbus server around the core."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Event

import zmq
from msgspec import structs

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission
from edge.bus.subscriber import subscribe
from edge.bus.wire import command_endpoint, decode
from edge.config import Config
from edge.config.conveyor import ConveyorConfig, LinkConfig
from edge.errors import WrongCallError
from edge.nodes.conveyor.core import Conveyor, Step, safe_levels
from edge.nodes.conveyor.counts import Counts
from edge.nodes.conveyor.inbox import Inbox
from edge.nodes.conveyor.modbus import ModbusServer
from edge.nodes.conveyor.pins import Pins
from edge.nodes.conveyor.plc import Control, PlcBlock
from edge.nodes.conveyor.sorter import Sorter
from edge.service import Supervisor

_BURST_S = 0.0005  # of reading one socket, before the gates are served again
_NEWS_S = 1.0
_LULL_S = 0.002  # systemd is told of progress when no pin is due this soon
_LONGEST_RUSH_S = 2.0  # or after this long without a lull, just behind an edge


def conveyor_settings(config: Config) -> ConveyorConfig:
    """The section [conveyor]. Where it lists no stations, it obeys the one that the same file describes."""
    settings, station = config.conveyor, config.station
    if not (settings.gates or settings.modbus):
        raise WrongCallError("the conveyor has nothing to drive; add a [[conveyor.gates]], or [conveyor.modbus]")
    if settings.stations:
        return settings
    if station.parts and station.parts != (parts := "triggered" if settings.triggered else "tracked"):
        raise WrongCallError(f'station.parts is "{station.parts}", but the conveyor needs "{parts}"; change one')
    endpoint = station.publish.replace("//*:", "//127.0.0.1:").replace("//0.0.0.0:", "//127.0.0.1:")
    commands = command_endpoint(endpoint, config.plant.command_port)
    return structs.replace(settings, stations=(LinkConfig(name=station.name, endpoint=endpoint, commands=commands),))


class Node(ExitStack):
    """Leaving the context shuts the valves first, whatever the cause. A dry run tells of pulses and drives no pin."""

    def __init__(
        self,
        config: ConveyorConfig,
        keys: str | None,
        tell: Callable[[str], None],
        dry_run: bool = False,
        sorter: Sorter | None = None,
    ) -> None:
        super().__init__()
        self._config, self._tell, self._dry_run = config, tell, dry_run
        self._told_hold: str | None = "starting"
        self._supervisor = Supervisor()
        self._complaints: set[str] = set()
        with ExitStack() as opened:
            self._inbox = Inbox()
            opened.callback(self._inbox.close)
            self._connect(opened, keys)
            self._server = opened.enter_context(ModbusServer(config.modbus, self._on_write)) if config.modbus else None
            self._pins = opened.enter_context(Pins())
            self._pins.drive({} if dry_run else safe_levels(config))
            # The core starts after all that is slow, since it takes the inputs to be watched from then on.
            # Ids from a random start, so that a verdict meant for an earlier run of this node fits no part.
            self._conveyor = Conveyor(config, time.monotonic(), secrets.randbelow(2**48), sorter)
            self._block = PlcBlock(self._conveyor, config.modbus.recipes if config.modbus else ())
            self._listen_to_pins()
            self.push(opened.pop_all())

    def run(self, stop: Event) -> Counts:
        self._news_due_s = time.monotonic() + _NEWS_S
        lull_s = -_LONGEST_RUSH_S
        while not stop.is_set():
            self._inbox.run_all()
            now_s = time.monotonic()
            step = self._conveyor.step(now_s)
            self._act(step, now_s)
            if step.next_s - time.monotonic() > _LULL_S or now_s - lull_s > _LONGEST_RUSH_S:
                lull_s = now_s
                self._report_progress()
            self._wait(step.next_s)
        self._supervisor.stopping()
        return self._conveyor.counts

    def _connect(self, opened: ExitStack, keys: str | None) -> None:
        context = opened.enter_context(zmq.Context())
        self._poller = zmq.Poller()
        self._poller.register(self._inbox.bell, zmq.POLLIN)
        self._askers: dict[str, Asker] = {}
        self._feeds: list[tuple[LinkConfig, zmq.Socket[bytes]]] = []
        for link in self._config.links:
            check_admission(link.endpoint, keys)
            feed = opened.enter_context(subscribe(link.endpoint, keys, stretches=not self._config.triggered))
            asker = self._askers[link.name] = Asker(context, link.commands or command_endpoint(link.endpoint), keys)
            opened.callback(asker.socket.close)
            self._feeds.append((link, feed))
            self._poller.register(feed, zmq.POLLIN)
            self._poller.register(asker.socket, zmq.POLLIN)

    def _listen_to_pins(self) -> None:
        config, conveyor = self._config, self._conveyor
        if config.encoder:
            self._count = 0
            self._pins.listen(config.encoder.pin, self._on_encoder, pull_up=True)
        if config.running_pin is not None:
            self._follow(config.running_pin, conveyor.running, active_low=False, pull_up=False)
        if config.eye:
            # Pulled towards "blocked", so that a loose wire ejects and does not hide the parts.
            self._follow(config.eye.pin, conveyor.eye, config.eye.active_low, pull_up=not config.eye.active_low)

    def _follow(self, pin: int, on_change: Callable[[bool, float], None], active_low: bool, pull_up: bool) -> None:
        def on_level(level: bool) -> None:
            self._inbox.post(partial(on_change, level != active_low, time.monotonic()))

        on_change(self._pins.listen(pin, on_level, pull_up) != active_low, time.monotonic())

    def _on_encoder(self, level: bool) -> None:
        if level:
            self._count += 1
            self._inbox.post(partial(self._conveyor.count, self._count, time.monotonic()))

    def _on_write(self, control: Control) -> None:
        at_s = time.monotonic()
        self._inbox.post(lambda: self._block.written(control, at_s))

    def _act(self, step: Step, now_s: float) -> None:
        if self._dry_run:
            for gate in self._config.gates:
                if gate.pin in step.levels:
                    self._tell(
                        f"{now_s:.3f} {gate.name} {'shut' if step.levels[gate.pin] == gate.active_low else 'open'}"
                    )
        else:
            self._pins.set(step.levels)
        for station, command in step.commands:
            self._askers[station].ask(command)
        if self._server:
            self._server.show(self._block.report(step.results, now_s))

    def _report_progress(self) -> None:
        self._supervisor.progress()
        if self._conveyor.hold != self._told_hold and (now_s := time.monotonic()) >= self._news_due_s:
            self._told_hold, self._news_due_s = self._conveyor.hold, now_s + _NEWS_S
            self._tell(news := f"no run permit: {self._told_hold}" if self._told_hold else "sorting")
            self._supervisor.describe(news)

    def _wait(self, due_s: float) -> None:
        """Until `due_s` or the next event. A poll counts whole milliseconds, so the last one is slept."""
        wait_s = max(due_s - time.monotonic(), 0.0)
        ready = dict(self._poller.poll(int(wait_s * 1000)))
        if not ready and (rest_s := due_s - time.monotonic()) > 0:
            time.sleep(min(rest_s, 0.001))
        for asker in self._askers.values():
            if asker.socket in ready:
                for answer in asker.answers():
                    self._conveyor.answered(answer, time.monotonic())
        for link, feed in self._feeds:
            if feed in ready:
                self._inbox.run_all()  # a message's times are looked up in the encoder's counts
                self._read(link, feed)

    def _read(self, link: LinkConfig, feed: zmq.Socket[bytes]) -> None:
        until_s = time.monotonic() + _BURST_S
        while True:
            if (message := decode(feed.recv_multipart())) is None:
                self._complain(link, "sends messages that this release cannot read; install the same release on both")
            else:
                if message.station != link.name:
                    self._complain(link, f"is station {message.station!r}, not {link.name!r}; correct the name")
                self._conveyor.receive(message, time.monotonic())
            if time.monotonic() >= until_s or not feed.poll(0):
                return

    def _complain(self, link: LinkConfig, complaint: str) -> None:
        if link.name not in self._complaints:
            self._complaints.add(link.name)
            self._tell(f"{link.endpoint}: {complaint}")
