"""What a station can be asked, and its one kind of answer."""

from msgspec import Struct

from edge.messages import BusVerdict


class _Command(Struct, tag_field="command", kw_only=True, frozen=True):
    id: int = 0  # the asker's own; the answer repeats it


class Ping(_Command, tag="ping", kw_only=True, frozen=True):
    """Asks for the station's clock."""


class Trigger(_Command, tag="trigger", kw_only=True, frozen=True):
    """Asks for a verdict on the next frame, which will carry this `id` as its `trigger`."""


class LoadRecipe(_Command, tag="load", kw_only=True, frozen=True):
    """Answered once the recipe is in use, or has been refused."""

    name: str


class Resend(_Command, tag="resend", kw_only=True, frozen=True):
    """Asks for verdicts from the journal, from `seq` on."""

    run: str
    seq: int


Command = Ping | Trigger | LoadRecipe | Resend


class Answer(Struct, kw_only=True):
    id: int
    station: str
    run: str
    now_s: float  # the station's monotonic clock
    error: str | None = None
    verdicts: list[BusVerdict] = []
    first_seq: int | None = None  # for a resend: the oldest verdict that the journal still has
    next_seq: int | None = None  # for a resend: where the journal ends
    recipe: str | None = None  # for a load: the id of the recipe now in use
