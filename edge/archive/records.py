"""What the archive is asked, and what it answers."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec import Struct

from edge.messages import Box, BusVerdict, Outcome

SECOND_US = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FAR_US = 2**62


def as_us(time: datetime) -> int:
    """Microseconds since 1970. A time with no zone is this machine's local time."""
    return ((time if time.tzinfo else time.astimezone()) - _EPOCH) // _MICROSECOND


def as_time(time_us: int) -> datetime:
    return _EPOCH + time_us * _MICROSECOND


class Filter(Struct, frozen=True):
    """Which verdicts are meant. What is left out does not narrow them."""

    station: str | None = None
    since: datetime | None = None  # included
    until: datetime | None = None  # not included
    label: str | None = None
    outcome: Outcome | None = None
    with_photo: bool = False
    corrected: bool = False

    @property
    def span_us(self) -> tuple[int, int]:
        return as_us(self.since) if self.since else -_FAR_US, as_us(self.until) if self.until else _FAR_US


class Entry(Struct):
    id: int  # counts up in the order of storing, whatever the stations' clocks do
    station: str
    verdict: BusVerdict
    photo_boxes: list[Box]
    correction: str | None


class Score(NamedTuple):
    id: int
    score: float
    outcome: Outcome
    has_photo: bool


class Gap(Struct):
    """Verdicts that a station made and the archive never got."""

    station: str
    run: str
    first_seq: int
    last_seq: int | None  # None: the rest of the run, if there was any
    reason: str
    since: datetime  # of the stored verdicts on either side; where there is none, when the gap was noted
    until: datetime


class Bucket(Struct):
    start: datetime
    end: datetime
    total: int
    outcomes: dict[Outcome, int]
    pass_share: float | None  # the yield, 0 to 1
    per_minute: float
    mean_latency_ms: float | None
    max_latency_ms: float | None


class RecipeUse(Struct):
    station: str
    recipe: str
    count: int


class Pruned(Struct):
    """What was removed to save room from the hours that a summary touches, whatever its label or outcome."""

    verdicts: int = 0
    photos: int = 0  # parts that lost their pictures
    verdicts_until: datetime | None = None  # the time of the latest one that is gone
    photos_until: datetime | None = None


class Summary(Struct):
    total: int
    outcomes: dict[Outcome, int]  # all four
    labels: dict[str, int]  # commonest first
    defects: dict[str, int]  # single defects by their label, commonest first
    pass_share: float | None
    mean_latency_ms: float | None
    max_latency_ms: float | None
    recipes: list[RecipeUse]
    buckets: list[Bucket]  # oldest first, the empty ones too
    pruned: Pruned
