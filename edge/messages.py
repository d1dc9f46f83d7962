"""The typed records that every part of the product shares."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

Outcome = Literal["pass", "reject", "unsure", "error"]
CLEAR = "clear"  # the label of a whole part with no defect
Box = tuple[int, int, int, int]  # x, y, width, height


class Defect(Struct, kw_only=True):
    """One flaw on a part. Sizes in mm are present where the scale is known."""

    label: str
    confidence: float
    box: Box
    outline: list[tuple[int, int]] = []  # x and y of its corners
    length_px: float | UnsetType = UNSET
    area_px: int | UnsetType = UNSET
    length_mm: float | UnsetType = UNSET
    area_mm2: float | UnsetType = UNSET


class Verdict(Struct, kw_only=True):
    """The answer for one part. Only the outcome `pass` lets it through."""

    source: str
    outcome: Outcome
    reason: str | None = None
    label: str | None = None
    confidence: float = 0.0
    score: float = 1.0
    grade: str | None = None
    box: Box | None = None
    defects: list[Defect] = []


def not_inspected(source: str, reason: str) -> Verdict:
    """The verdict for a part that could not be read or judged."""
    return Verdict(source=source, outcome="error", reason=reason)


SCHEMA = 1  # of the bus; goes up when a field is removed or changes its meaning
Origin = Literal["live", "replay", "simulated"]
State = Literal["warming", "waiting", "running", "blind", "finished", "stopped", "failed"]


class Line(Struct, frozen=True):
    """A line across the belt, which moves with it: at `at_s` it was `mm` downstream of the picture's middle."""

    at_s: float  # on the station's monotonic clock, which a ping reads
    mm: float


class Place(Struct, frozen=True):
    """Where a part was at `at_s`, in mm from the picture's middle: downstream, and across as the pixels count."""

    at_s: float
    lead_mm: float
    trail_mm: float
    across_mm: tuple[float, float]


class BusVerdict(Verdict, kw_only=True):
    """A verdict as a station publishes it."""

    schema: int = SCHEMA
    station: str
    run: str
    seq: int
    part: int
    recipe: str
    time: datetime
    latency_ms: float
    origin: Origin
    place: Place | None = None  # of a tracked part, where the scale is known
    trigger: int | None = None  # the id of the trigger that asked for it


class Stretch(Struct, kw_only=True):
    """Belt that was inspected: every part that touches it has had its verdict, with a `seq` under `next_seq`.

    It is sent as frames are done, also while the belt stands. `start` is the last stretch's `end`, unless the belt
    between them went unseen.
    """

    schema: int = SCHEMA
    station: str
    run: str
    origin: Origin
    next_seq: int
    start: Line
    end: Line


class Status(Struct, kw_only=True):
    """A station's heartbeat, and the last message of its run."""

    schema: int = SCHEMA
    station: str
    run: str
    recipe: str
    recipe_name: str
    time: datetime
    origin: Origin
    state: State
    next_seq: int
    counts: dict[Outcome, int]
    dropped: int
    warnings: list[str] = []
    command_port: int | None = None  # on the host that publishes; None over ipc
    previous_recipe_name: str = ""  # what `back` would change to
    graded: bool = False  # whether grading rules have the last word
    has_pictures: bool = True  # False for spectra
    frame_size: tuple[int, int] | None = None  # None before the first frame, and for a folder
    tracks: bool = False  # whether it follows parts on a belt; only then has it a region
    region: Box | None = None  # None for the whole frame
    remembers: bool = False  # whether a change of recipe or region survives a restart

    @property
    def is_last(self) -> bool:
        return self.state in ("finished", "stopped", "failed")

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items())
        return f"{self.state}: {counts}; {self.dropped} dropped"
