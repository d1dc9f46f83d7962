"""The display's line to one station: what it says, what it is asked, and its way into the archive."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

from edge.archive import Archive
from edge.bus.feed import Feed
from edge.bus.sequence import Lost, Position, Sequence
from edge.bus.subscriber import SILENCE_S
from edge.commands import Answer, Command, Photo
from edge.errors import EdgeError
from edge.messages import BusVerdict, Status
from edge.nodes.display.audience import Audience
from edge.nodes.display.fetcher import Fetcher, Receiver
from edge.nodes.display.requests import Requests
from edge.nodes.display.roster import Roster

DEAD_AFTER_S = 1.3  # two heartbeats missed, and the third is not yet due
_NOT_RUNNING = "the station is not running; start it, or check its cable"


@dataclass
class Shared:
    """What a display's links have in common."""

    keys: str | None
    archive: Archive
    roster: Roster
    prober: Executor
    note: Callable[[str], None]
    listeners: Audience[["Link", BusVerdict | Status]]
    watchers: Audience[["Link", BusVerdict, list[Photo]]]
    positions: dict[str, Position] = field(default_factory=dict)  # by name
    unpictured: dict[str, list[BusVerdict]] = field(default_factory=dict)  # by name; fetching them was cut short


class Link:
    """For the loop's thread alone. Until its station has first been heard, its name is its endpoint."""

    def __init__(self, endpoint: str, shared: Shared, now_s: Callable[[], float] = time.monotonic) -> None:
        self.endpoint, self._shared, self._now_s = endpoint, shared, now_s
        self.status: Status | None = None
        self._member, self._archive = shared.roster.members[endpoint], shared.archive
        self._heard_s = -math.inf
        self._fault: str | None = None
        self._collectors = Audience[[BusVerdict, list[Photo]]]()
        self._fetcher: Fetcher | None = None
        self._sequence = Sequence(Position(), self._record, lambda: self._archive.has_room, "display")
        self._requests = Requests(lambda command: self._feed.ask(command), now_s)
        hooks = self._hear, self._requests.answered, self._rename
        self._feed: Feed = Feed(endpoint, shared.keys, self._sequence, shared.prober, shared.note, *hooks, eager=False)

    @property
    def name(self) -> str:
        return self._member.name

    @property
    def silent_s(self) -> float:
        """Infinite until the station has been heard."""
        return self._now_s() - self._heard_s

    @property
    def alive(self) -> bool:
        return self._feed.takes_verdicts and self.silent_s < DEAD_AFTER_S

    @property
    def trouble(self) -> str | None:
        """Why it is not alive."""
        if self.alive:
            return None
        if cause := self._fault or self._feed.refusal:
            return cause
        if self.status is None:
            return f"no station is heard at {self.endpoint}; start it, or check its cable"
        if self.status.is_last:
            return f"the station has {self.status.state}"
        return (
            "connecting" if self.silent_s < DEAD_AFTER_S else "the station has gone silent; check its power and cable"
        )

    @property
    def is_fetching(self) -> bool:
        return self._fetcher is not None and self._fetcher.is_busy

    async def ask(self, command: Command) -> Answer:
        """Its `id` is replaced. An error, silence or the station's end is raised."""
        if not self._may_answer:
            raise EdgeError(f"{self.name}: {_NOT_RUNNING}")
        coming: asyncio.Future[Answer | str] = asyncio.get_running_loop().create_future()
        self._requests.make(command, lambda answer: None if coming.done() else coming.set_result(answer))
        if isinstance(answer := await coming, str):
            raise EdgeError(f"{self.name}: {answer}")
        return answer

    def collecting(self, callback: Receiver) -> AbstractContextManager[None]:
        """`callback` gets every new part's PNGs, at teaching size."""
        return self._collectors.joined(callback)

    def attend(self) -> None:
        try:
            self._feed.attend(now_s := self._now_s())
        except EdgeError as error:  # as when its keys were taken away
            self._fault = str(error)
            return
        if not self._may_answer:
            self._requests.abandon(_NOT_RUNNING)
        elif self._fetcher:
            self._requests.attend()
            self._fetcher.attend(now_s, self._sequence.is_behind)
            if self._fetcher.is_ready:
                self._feed.take_verdicts()

    def close(self) -> None:
        self._heard_s = -math.inf
        self._requests.abandon("the display is stopping")
        self._feed.close()

    @property
    def _may_answer(self) -> bool:
        return self.status is not None and not self.status.is_last and self.silent_s < SILENCE_S

    def _rename(self, own_name: str) -> None:
        self._sequence.break_off()
        self._shared.roster.name(self.endpoint, own_name)
        self._sequence.resume(self._shared.positions.setdefault(self.name, Position()))

    def _hear(self, message: BusVerdict | Status) -> None:
        self._heard_s, self._fault, fetcher = self._now_s(), None, self._fetcher_for(message.run)
        if isinstance(message, Status):
            self.status = message
            if message.is_last:
                self._archive.end_run(self.name, message.run)
        elif self._shared.watchers:
            fetcher.preview(message)
        if isinstance(message, BusVerdict) and self._collectors:
            fetcher.fetch(message, self._collectors.tell, lambda _: bool(self._collectors))
        self._shared.listeners.tell(self, message)

    def _fetcher_for(self, run: str) -> Fetcher:
        if self._fetcher is None or self._fetcher.run != run:
            self._requests.abandon("the station has started again; try once more")
            self._fetcher = Fetcher(run, self._requests, partial(self._shared.watchers.tell, self))
            for verdict in self._shared.unpictured.pop(self.name, ()):
                self._fetcher.fetch(verdict, self._record_photos, self._still_wants_photos)
        return self._fetcher

    def _record(self, message: BusVerdict | Lost) -> None:
        if isinstance(message, Lost):
            self._shared.note(f"{self.name}: {message}")
            self._archive.add_gap(self.name, message.run, message.first_seq, message.last_seq, message.reason)
            return
        self._archive.add(self.name, message)
        if self._fetcher and self._archive.wants_photos(self.name, message):
            self._fetcher.fetch(message, self._record_photos, self._still_wants_photos)

    def _still_wants_photos(self, verdict: BusVerdict) -> bool:
        """Those that came while it waited may have used up the allowance. A pass has had its one sample already."""
        return verdict.outcome == "pass" or self._archive.wants_photos(self.name, verdict)

    def _record_photos(self, verdict: BusVerdict, photos: list[Photo]) -> None:
        self._archive.add_photos(self.name, verdict, photos)
