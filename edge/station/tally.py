"""A run's identity and counts, and the messages that carry them."""

import uuid
from typing import Any, get_args

from msgspec.structs import asdict

from edge.inspection.inspector import Inspector
from edge.messages import BusVerdict, Line, Origin, Outcome, State, Status, Stretch, Verdict
from edge.station.clock import Clock
from edge.station.jobs import Job, Judged


class Tally:
    def __init__(self, station: str, origin: Origin, inspector: Inspector, clock: Clock) -> None:
        self._clock = clock
        self._recipe_name = inspector.name
        self._sender: dict[str, Any] = {
            "station": station,
            "run": uuid.uuid4().hex,
            "recipe": inspector.recipe.id,
            "origin": origin,
        }
        self._counts: dict[Outcome, int] = dict.fromkeys(get_args(Outcome), 0)

    def stamp(self, judged: Judged, job: Job) -> BusVerdict:
        """The next verdict of the run. It takes its `seq` for good when it is counted."""
        return BusVerdict(
            **asdict(judged.verdict),
            **self._sender,
            seq=sum(self._counts.values()),
            part=judged.part,
            place=judged.place,
            trigger=judged.trigger,
            time=job.captured_utc,
            latency_ms=round((self._clock.now_s() - job.captured_s) * 1000, 3),
        )

    def stretch(self, start: Line, end: Line) -> Stretch:
        sender = {key: self._sender[key] for key in ("station", "run", "origin")}
        return Stretch(**sender, next_seq=sum(self._counts.values()), start=start, end=end)

    def count(self, verdict: Verdict) -> None:
        self._counts[verdict.outcome] += 1

    def status(self, state: State, dropped: int) -> Status:
        return Status(
            **self._sender,
            recipe_name=self._recipe_name,
            time=self._clock.utc(),
            state=state,
            next_seq=sum(self._counts.values()),
            counts=dict(self._counts),
            dropped=dropped,
        )
