"""From a source to verdicts in frame order: a capture thread, a bounded queue and the workers."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import islice
from queue import SimpleQueue
from threading import Event, Semaphore, get_ident
from typing import TypeVar

from edge.capture.calibrated import Calibrated
from edge.capture.source import Frame, Outage, Source
from edge.config import Config
from edge.config.belt import LEAST_REGION_PX
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.messages import Box, not_inspected
from edge.parallel import usable_cores
from edge.picture import Picture
from edge.station.album import Album
from edge.station.clock import Clock
from edge.station.crew import Crew
from edge.station.jobs import Job, Triggered, Work
from edge.station.tracked import Tracked, parts_for

_MOST_DEFAULT_WORKERS = 4  # a Pi's cores; each worker holds a frame in memory
_MOST_UNPUBLISHED = 256  # jobs, beyond the queue; those that need no worker hold no pixels
_STUCK_S = 2.0
_Part = TypeVar("_Part")
_OVERLOADED = "skipped: the station could not keep up; slow the feed"


class Pipeline:
    no_pictures: str | None = None  # why it has none to show

    def __init__(self, config: Config, source: Source, inspector: Inspector | None, crew: Crew, clock: Clock) -> None:
        settings = config.station
        self._source, self._inspector, self._crew, self._clock = source, inspector, crew, clock
        self._replays = source.origin == "replay"
        self._fps, self._frame_limit = settings.fps or source.fps, settings.frames
        self._workers = settings.workers or min(usable_cores(), _MOST_DEFAULT_WORKERS)
        self._config, self._parts = config, parts_for(config, source)
        self.album = Album(round(config.plant.pictures_mb * 1e6), clock, lossless=self._replays)
        # A job keeps its place until it is published, so a slow frame or socket cannot let verdicts pile up.
        self._places = Semaphore(self._workers + settings.queue_frames)
        self._light_places = Semaphore(_MOST_UNPUBLISHED)
        self._to_inspect: SimpleQueue[Job | None] = SimpleQueue()
        self._in_order: deque[tuple[Job, Semaphore]] = deque()
        self._halted = Event()
        self._capture_ended: Event | None = None
        self._busy_since_s: dict[int, float] = {}  # by thread, while it waits for a frame or works on one
        self._skipped = 0
        self.has_seen = False  # a frame, or that there is none
        self.outage: str | None = None
        self.frame_size: tuple[int, int] | None = None
        self.region = self._region_in_use = config.belt.region

    def start(self) -> None:
        for _ in range(self._workers):
            self._crew.start(self._work)
        self._capture_ended = self._crew.start(self._capture)

    def halt(self) -> None:
        """Take no more frames. Those already taken are still inspected."""
        self._halted.set()
        for places in (self._places, self._light_places):
            places.release()  # the capture thread may be waiting for one

    def use(self, inspector: Inspector) -> None:
        """From the next frame on."""
        self._inspector = inspector

    @property
    def tracks(self) -> bool:
        return isinstance(self._parts, Tracked)

    def move_region(self, region: Box | None) -> str | None:
        """From the next frame on. The answer is why it stays where it is."""
        if not self.tracks:
            return 'the station judges whole frames or spectra, so it has no region; that needs parts = "tracked"'
        if self.frame_size is None:
            return "the station has had no frame yet; wait until it has"
        x, y, width, height = region or (0, 0, *self.frame_size)
        if min(x, y, self.frame_size[0] - x - width, self.frame_size[1] - y - height) < 0:
            return "the region reaches outside the frame of {}x{}; give one within it".format(*self.frame_size)
        if min(width, height) < LEAST_REGION_PX:
            return f"the region is {width}x{height}; give a width and height of {LEAST_REGION_PX} or more"
        if region != self.region and isinstance(self._source, Calibrated) and (drift := self._source.drift_warnings):
            return f"a new region would take this fault for the belt's usual look, so see to it first: {drift[0]}"
        self.region = region
        return None

    def trigger(self, trigger: int) -> str | None:
        """Ask for a verdict on the next frame. The answer is why there will be none."""
        if not isinstance(self._parts, Triggered):
            return 'the station takes no triggers; set parts = "triggered" under [station]'
        return self._why_not_running() or self._parts.trigger(trigger, self._clock.now_s())

    def take_inspected(self) -> Iterator[Job]:
        """The jobs that are done and have no unfinished one before them."""
        for _ in range(len(self._in_order)):  # not those that come meanwhile: the caller has other duties
            if self._in_order[0][0].judged is None:
                return
            job, places = self._in_order.popleft()
            yield job
            places.release()

    @property
    def dropped(self) -> int:
        return self._skipped + self._source.dropped

    @property
    def warnings(self) -> list[str]:
        return [warning for warning in (self.outage, *self._source.warnings) if warning]

    @property
    def gets_on(self) -> bool:
        """False while a thread is stuck. Waiting for a trigger, a subscriber or the pace is not that."""
        return min(tuple(self._busy_since_s.values()), default=math.inf) > self._clock.now_s() - _STUCK_S

    @property
    def in_flight(self) -> int:
        return sum(bool(job.orders or job.judged) for job, _ in tuple(self._in_order))

    @property
    def drained(self) -> bool:
        return (self._capture_ended is None or self._capture_ended.is_set()) and not self._in_order

    def _why_not_running(self) -> str | None:
        if self._capture_ended is None or self._capture_ended.is_set():
            return "the station is not running; wait until it is"
        return None

    def _capture(self) -> None:
        try:
            for frame in self._paced(islice(self._frames(), self._frame_limit)):
                if self._replays:
                    self._parts.ready(self._halted)
                if self._halted.is_set():
                    break
                now_s = self._clock.now_s()
                # A video's own times tell how fast its belt ran, but not when a trigger came or a verdict was due.
                retimed = self._fps or (self._replays and isinstance(self._parts, Triggered))
                stamped_s = frame.captured_s if isinstance(frame, Picture) and not retimed else None
                seen_s = now_s if stamped_s is None else stamped_s
                with self._busy():
                    work = self._parts.take(frame, seen_s)
                self._submit(work, now_s if self._replays else seen_s)
            self._submit(self._parts.finish(), self._clock.now_s())
        finally:
            for _ in range(self._workers):
                self._to_inspect.put(None)

    def _frames(self) -> Iterator[Frame]:
        frames, tracks_yet = self._source.frames(), False
        while not self._halted.is_set():
            with self._busy():
                if (frame := next(frames, None)) is None:
                    return
            self.has_seen, self.outage = True, frame.reason if isinstance(frame, Outage) else None
            self.album.saw(frame)
            if isinstance(self._parts, Tracked) and not (tracks_yet or self.outage):
                self._parts, tracks_yet = parts_for(self._config, self._source), True
            self._note_setup(frame)
            if not self.outage:
                yield frame
            elif isinstance(self._parts, Triggered):  # an outage is no part, but a trigger gets its answer
                self._submit(self._parts.take(frame, now_s := self._clock.now_s()), now_s)

    def _note_setup(self, frame: Frame) -> None:
        if not isinstance(frame, Picture):
            return
        if self.tracks or not self._replays:  # a folder's pictures differ, and are opened by the workers
            with suppress(EdgeError):
                self.frame_size = frame.size
        if (region := self.region) != self._region_in_use and isinstance(self._parts, Tracked):
            self._region_in_use = region
            self._parts.move_region(region)

    @contextmanager
    def _busy(self) -> Iterator[None]:
        self._busy_since_s[get_ident()] = self._clock.now_s()
        try:
            yield
        finally:
            del self._busy_since_s[get_ident()]

    def _job(self, work: Work, captured_s: float, inspector: Inspector | None) -> Job:
        captured_utc = self._clock.utc() - timedelta(seconds=self._clock.now_s() - captured_s)
        return Job(captured_s, captured_utc, inspector, *work)

    def _submit(self, work: Work, captured_s: float) -> None:
        job = self._job(work, captured_s, self._inspector)
        if job.orders and self._places.acquire(blocking=self._replays and not self._halted.is_set()):
            self._in_order.append((job, self._places))
            self._to_inspect.put(job)
            return
        self._skipped += bool(job.orders)
        if job.cleared or (job.orders and self._parts.answers_every_order):
            # Waiting here costs frames, which is safe. Leaving a job out would let a later one clear its parts' belt.
            self._light_places.acquire(blocking=not self._halted.is_set())
            job.settle([not_inspected(order.source, _OVERLOADED) for order in job.orders])
            self._in_order.append((job, self._light_places))
            self._crew.ring()

    def _paced(self, frames: Iterator[_Part]) -> Iterator[_Part]:
        due_s = -float("inf")
        for frame in frames:
            if self._fps:
                due_s = max(due_s + 1 / self._fps, self._clock.now_s())  # no burst to catch up after a delay
                self._clock.sleep_until(due_s, unless=self._halted)
            yield frame

    def _work(self) -> None:
        for job in iter(self._to_inspect.get, None):
            with self._busy():
                verdicts = [order.verdict(job.inspector) for order in job.orders]
            self.album.offer(job.orders)
            job.settle(verdicts)
            self._crew.ring()
