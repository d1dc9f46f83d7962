"""From a source to verdicts in frame order: a capture thread, a bounded queue and the workers."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from queue import SimpleQueue
from threading import Event, Semaphore

from edge.capture.source import Frame, Source, Unreadable
from edge.config import StationConfig
from edge.inspection.inspector import Inspector
from edge.messages import Verdict, not_inspected
from edge.parallel import usable_cores
from edge.station.clock import Clock
from edge.station.crew import Crew

_MOST_DEFAULT_WORKERS = 4  # a Pi's cores; each worker holds a frame in memory


@dataclass
class Job:
    """A frame on its way through. A worker fills in `verdicts`."""

    number: int
    captured_s: float
    captured_utc: datetime
    verdicts: list[Verdict] | None = None


class Pipeline:
    def __init__(self, config: StationConfig, source: Source, inspector: Inspector, crew: Crew, clock: Clock) -> None:
        self._source, self._inspector, self._crew, self._clock = source, inspector, crew, clock
        self._fps, self._frame_limit = config.fps or source.fps, config.frames
        self._workers = config.workers or min(usable_cores(), _MOST_DEFAULT_WORKERS)
        # A frame keeps its place until it is published, so a slow frame or socket cannot let verdicts pile up.
        self._places = Semaphore(self._workers + config.queue_frames)
        self._to_inspect: SimpleQueue[tuple[Job, Frame] | None] = SimpleQueue()
        self._in_order: deque[Job] = deque()
        self._halted = Event()
        self._capture_ended: Event | None = None
        self.dropped = 0

    def start(self) -> None:
        for _ in range(self._workers):
            self._crew.start(self._work)
        self._capture_ended = self._crew.start(self._capture)

    def halt(self) -> None:
        """Take no more frames. Those already taken are still inspected."""
        self._halted.set()
        self._places.release()  # the capture thread may be waiting for one

    def take_inspected(self) -> Iterator[Job]:
        """The jobs that are done and have no unfinished one before them."""
        for _ in range(self.in_flight):  # not those that come meanwhile: the caller has other duties
            if self._in_order[0].verdicts is None:
                return
            yield self._in_order.popleft()
            self._places.release()

    @property
    def in_flight(self) -> int:
        return len(self._in_order)

    @property
    def drained(self) -> bool:
        return (self._capture_ended is None or self._capture_ended.is_set()) and not self._in_order

    def _capture(self) -> None:
        try:
            for number, frame in enumerate(self._paced(islice(self._source.frames(), self._frame_limit))):
                has_place = self._places.acquire(blocking=self._source.origin == "replay")
                if self._halted.is_set():
                    return
                if has_place:
                    job = Job(number, self._clock.now_s(), self._clock.utc())
                    self._in_order.append(job)
                    self._to_inspect.put((job, frame))
                else:
                    self.dropped += 1
        finally:
            for _ in range(self._workers):
                self._to_inspect.put(None)

    def _paced(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        due_s = -float("inf")
        for frame in frames:
            if self._fps:
                due_s = max(due_s + 1 / self._fps, self._clock.now_s())  # no burst to catch up after a delay
                self._clock.sleep_until(due_s, unless=self._halted)
            yield frame

    def _work(self) -> None:
        for job, frame in iter(self._to_inspect.get, None):
            if isinstance(frame, Unreadable):
                job.verdicts = [not_inspected(frame.source, frame.reason)]
            else:
                job.verdicts = self._inspector.inspect_parts([frame])
            self._crew.ring()
            del frame  # 39 MB at 13 MP, which an idle worker would keep
