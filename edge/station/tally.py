"""A run's identity, counts and journal, and the messages that carry them."""

import uuid
from collections import deque
from typing import Any, get_args

from msgspec.structs import asdict

from edge.config import Config
from edge.inspection.inspector import Inspector
from edge.messages import BusVerdict, Line, Origin, Outcome, State, Status, Stretch
from edge.station.clock import Clock
from edge.station.jobs import Job, Judged
from edge.station.journal import Journal


class Tally:
    def __init__(self, config: Config, origin: Origin, inspector: Inspector | None, clock: Clock) -> None:
        self.station, self.run = config.station.name, uuid.uuid4().hex
        # An id is a hash of the whole model, so it is kept: the one in use last, after that of parts under way.
        self._recipes = deque([(inspector, _id_of(inspector))], maxlen=2)
        self.journal = Journal(round(config.plant.journal_mb * 1e6))
        self.command_port: int | None = None
        self._clock, self._graded = clock, bool(config.grading.rules)
        self._sender: dict[str, Any] = {"station": self.station, "run": self.run, "origin": origin}
        self._counts: dict[Outcome, int] = dict.fromkeys(get_args(Outcome), 0)

    @property
    def recipe_id(self) -> str:
        return self._recipes[-1][1]

    @property
    def recipe_name(self) -> str:
        return inspector.name if (inspector := self._recipes[-1][0]) else ""

    def use(self, inspector: Inspector, recipe_id: str) -> None:
        self._recipes.append((inspector, recipe_id))

    def stamp(self, judged: Judged, job: Job) -> BusVerdict:
        """The next verdict of the run. It takes its `seq` for good when it is counted."""
        known_id = next((recipe_id for each, recipe_id in self._recipes if each is job.inspector), None)
        return BusVerdict(
            **asdict(judged.verdict),
            **self._sender,
            seq=sum(self._counts.values()),
            recipe=known_id or _id_of(job.inspector),
            part=judged.part,
            place=judged.place,
            trigger=judged.trigger,
            time=job.captured_utc,
            latency_ms=round((self._clock.now_s() - job.captured_s) * 1000, 3),
        )

    def stretch(self, start: Line, end: Line) -> Stretch:
        return Stretch(**self._sender, next_seq=sum(self._counts.values()), start=start, end=end)

    def count(self, verdict: BusVerdict) -> None:
        self.journal.add(verdict)
        self._counts[verdict.outcome] += 1

    def status(self, state: State, dropped: int, warnings: list[str], **setup: Any) -> Status:
        return Status(
            **self._sender,
            **setup,
            graded=self._graded,
            recipe=self.recipe_id,
            recipe_name=self.recipe_name,
            time=self._clock.utc(),
            state=state,
            next_seq=sum(self._counts.values()),
            counts=dict(self._counts),
            dropped=dropped,
            warnings=warnings,
            command_port=self.command_port,
        )


def _id_of(inspector: Inspector | None) -> str:
    return inspector.recipe.id if inspector else ""
