"""The daemon's loop, on the one thread that owns the sockets."""

import math
from collections.abc import Callable
from functools import partial
from threading import Event

from edge.bus.publisher import Publisher
from edge.bus.wire import HEARTBEAT_S, Message, Triggering
from edge.capture.source import Source
from edge.capture.spectra.source import SpectraSource
from edge.config import Config
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.messages import State, Status
from edge.station.clock import Clock
from edge.station.crew import Crew
from edge.station.desk import Desk
from edge.station.pipeline import Pipeline
from edge.station.shelf import Shelf
from edge.station.spectra.pipeline import SpectraPipeline
from edge.station.tally import Tally

REPLAY_WAIT_S = 10.0
_JOINING_S = 0.3  # subscribers that were started first try again every 0.1 to 0.2 s; let all of them in
_DRAINING_S = 2.0
_LAST_PICTURES_S = 30.0


class Station:
    """Gives every frame of a source one verdict on the bus, until the source ends or `stop` is set."""

    def __init__(
        self,
        config: Config,
        source: Source,
        inspector: Inspector | None,
        publisher: Publisher,
        stop: Event,
        clock: Clock,
        on_state: Callable[[Status], None] = lambda status: None,
        on_message: Callable[[Message], None] = lambda message: None,
        note: Callable[[str], None] = lambda text: None,
        on_progress: Callable[[], None] = lambda: None,
        shelf: Shelf | None = None,
    ) -> None:
        self._inspector, self._publisher, self._stop = inspector, publisher, stop
        self._clock, self._on_state, self._on_message = clock, on_state, on_message
        self._on_progress, self._warnings = on_progress, list[str]()
        self._replays = source.origin == "replay"
        usual_wait_s = REPLAY_WAIT_S if self._replays else 0.0
        self._wait_s = (
            usual_wait_s if config.station.wait_for_subscriber_s is None else config.station.wait_for_subscriber_s
        )
        try:
            self._shelf = shelf = shelf or Shelf(config, source)
            shelf.start_with(inspector)
            self._answerer = publisher.open_commands(config.plant.command_port)
        except EdgeError:
            publisher.close()
            raise
        self._crew = Crew()
        self._pipeline = (
            SpectraPipeline(config, source, inspector, self._crew, clock)
            if isinstance(source, SpectraSource)
            else Pipeline(config, source, inspector, self._crew, clock)
        )
        self._tally = Tally(config, source.origin, inspector, clock)
        self._tally.command_port = self._answerer.port
        self._desk = Desk(self._answerer, self._pipeline, self._tally, shelf, self._crew, clock, note, self._pass_on)
        self._state: State = "warming"
        self._beat_due_s = 0.0

    def run(self) -> Status:
        """Run once, close the publisher, and return the last status."""
        self._publisher.set_lossless(self._replays)
        self._crew.start(self._pipeline.album.work)
        try:
            self._get_ready()
            if not self._interrupted():
                self._enter("running")
                self._pipeline.start()
                self._serve(lambda: self._pipeline.drained)
                self._serve(partial(self._pipeline.album.is_quiet_since, self._clock.now_s()), _LAST_PICTURES_S)
            ending: State = "stopped" if self._stop.is_set() else "finished"
            self._pipeline.halt()
            self._serve(lambda: self._pipeline.drained, _DRAINING_S, interruptible=False)
            last = self._enter("failed" if self._crew.fault else ending, abandoned=self._pipeline.in_flight)
        finally:
            self._pipeline.halt()
            self._pipeline.album.close()
            self._close()
        if fault := self._crew.fault:
            cause = str(fault) or type(fault).__name__
            raise EdgeError(f"the station failed ({cause}); check its source and recipe, and start it again") from fault
        return last

    def reload_recipe(self) -> None:
        """Read the current recipe's file again. Any thread or a signal handler may ask."""
        self._desk.reload_wanted = True
        self._crew.ring()

    @property
    def left_threads(self) -> bool:
        """Whether a stop left a thread behind, deep in a compiler or a decoder."""
        return self._crew.busy

    def _get_ready(self) -> None:
        joined_s = self._clock.now_s() + _JOINING_S
        self._enter("warming")
        if self._inspector:
            self._serve(self._crew.start(self._inspector.warm_up).is_set)
        if self._wait_s and not self._publisher.has_verdict_subscriber and not self._interrupted():
            self._enter("waiting")
            self._serve(lambda: self._publisher.has_verdict_subscriber, self._wait_s)
        self._serve(lambda: False, joined_s - self._clock.now_s())

    def _serve(self, done: Callable[[], bool], limit_s: float = math.inf, interruptible: bool = True) -> None:
        """Publish verdicts and heartbeats, and take commands, until `done`, or for `limit_s`."""
        deadline_s = self._clock.now_s() + limit_s
        while not (done() or self._clock.now_s() >= deadline_s or (interruptible and self._interrupted())):
            sleep_s = min(self._beat_due_s, deadline_s) - self._clock.now_s()
            self._publisher.wait(sleep_s, [self._crew.bell(), self._answerer.socket])
            self._crew.hush()
            for job in self._pipeline.take_inspected():
                for judged in job.judged or ():
                    self._deliver(verdict := self._tally.stamp(judged, job))
                    self._tally.count(verdict)
                if job.cleared:
                    self._deliver(self._tally.stretch(*job.cleared))
            self._desk.attend()
            self._beat()

    def _pass_on(self, trigger: int) -> None:
        """So that an instrument's software can scan on it, and name it."""
        if isinstance(self._pipeline, SpectraPipeline) and not self._replays:
            self._publisher.offer(Triggering(station=self._tally.station, run=self._tally.run, id=trigger))

    def _interrupted(self) -> bool:
        return self._stop.is_set() or self._crew.fault is not None

    def _enter(self, state: State, abandoned: int = 0) -> Status:
        self._state, self._warnings = state, self._pipeline.warnings + self._shelf.warnings
        self._beat_due_s = self._clock.now_s() + HEARTBEAT_S
        status = self._status(abandoned)
        self._deliver(status)
        self._on_state(status)
        return status

    def _status(self, abandoned: int = 0) -> Status:
        pipeline, choices, previous = self._pipeline, self._shelf.choices, self._desk.previous
        return self._tally.status(
            self._state,
            pipeline.dropped + abandoned,
            self._warnings,
            previous_recipe_name=previous.name if previous else "",
            remembers=choices.folder is not None and not choices.unsaved,
            has_pictures=not pipeline.no_pictures,
            frame_size=pipeline.frame_size,
            tracks=pipeline.tracks,
            region=pipeline.region if pipeline.tracks else None,
        )

    def _beat(self) -> None:
        pipeline = self._pipeline
        if (pipeline.has_seen and pipeline.gets_on) or self._state == "waiting":
            self._on_progress()
        if self._clock.now_s() < self._beat_due_s:
            return
        self._beat_due_s = self._clock.now_s() + HEARTBEAT_S
        before = self._state, self._warnings
        if self._state in ("running", "blind"):
            self._state = "blind" if pipeline.outage else "running"
            self._warnings = pipeline.warnings + self._shelf.warnings
        self._publisher.offer(status := self._status())
        self._on_message(status)
        if (self._state, self._warnings) != before:
            self._on_state(status)

    def _deliver(self, message: Message) -> None:
        while not self._publisher.offer(message):
            if self._stop.is_set():
                self._publisher.set_lossless(False)
            elif not isinstance(message, Status):
                self._desk.attend()
                self._beat()
        self._on_message(message)

    def _close(self) -> None:
        """On another thread, because a slow subscriber may take long over its backlog, and a stop must cut that off."""
        closed = self._crew.start(self._publisher.close)
        while not closed.wait(HEARTBEAT_S) and not self._stop.is_set():
            pass
        self._crew.dismiss()
