"""What a station can be asked, and its one kind of answer."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.messages import Box, BusVerdict

KEEPING_S = 30.0  # long enough for a node to be started again
FULL_SIZE = 65_536
CHUNK_BYTES = 65_536  # of a recipe's file, in one message
MOST_RECIPE_BYTES = 128 * 2**20
Format = Literal["png", "jpeg"]
_Side = Annotated[int, Meta(ge=16, le=FULL_SIZE)]


class _Command(Struct, tag_field="command", kw_only=True, frozen=True):
    id: int = 0  # the asker's own; the answer repeats it


class Ping(_Command, tag="ping", kw_only=True, frozen=True):
    """Asks for the station's clock."""


class Trigger(_Command, tag="trigger", kw_only=True, frozen=True):
    """Asks for a verdict on the next frame, which will carry this `id` as its `trigger`."""


class LoadRecipe(_Command, tag="load", kw_only=True, frozen=True):
    """Answered once the recipe is in use, or has been refused."""

    name: str


class FetchRecipe(_Command, tag="fetch", kw_only=True, frozen=True):
    """Asks for a chunk of the file of the recipe in use, which must still have this id."""

    recipe: str
    offset: Annotated[int, Meta(ge=0)] = 0


class PutRecipe(_Command, tag="put", kw_only=True, frozen=True):
    """A chunk of a recipe's file. The last is answered like a `load`."""

    name: Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{1,200}\Z")]  # to show; never a path
    size: Annotated[int, Meta(ge=1)]
    offset: Annotated[int, Meta(ge=0)] = 0
    data: bytes


class GoBack(_Command, tag="back", kw_only=True, frozen=True):
    """Swaps the recipe in use with the one before it. Answered like a `load`."""


class SetRegion(_Command, tag="region", kw_only=True, frozen=True):
    """Where parts are looked for, from the next frame on. None is what the config says."""

    region: Box | None


class Resend(_Command, tag="resend", kw_only=True, frozen=True):
    """Asks for verdicts from the journal, from `seq` on."""

    run: str
    seq: int


class Keep(_Command, tag="keep", kw_only=True, frozen=True):
    """Asks the station to keep the pictures of the parts that it inspects in the next `KEEPING_S`."""

    longest_side: _Side = FULL_SIZE


class Pictures(_Command, tag="pictures", kw_only=True, frozen=True):
    """Asks for a part's kept pictures: one, or several of a part that is longer than the frame."""

    run: str
    part: int
    longest_side: _Side = FULL_SIZE
    format: Format = "jpeg"


class Snapshot(_Command, tag="snapshot", kw_only=True, frozen=True):
    """Asks for the next frame, or for a box of it."""

    box: Box | None = None
    longest_side: _Side = FULL_SIZE
    format: Format = "jpeg"


Command = (
    Ping | Trigger | LoadRecipe | FetchRecipe | PutRecipe | GoBack | SetRegion | Resend | Keep | Pictures | Snapshot
)


class Photo(Struct, kw_only=True):
    data: bytes  # a picture file, with its scale if that is known
    box: Box  # what it shows, in the pixels of the verdict or the frame
    doubt: str | None = None  # why it is no fair example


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
    photos: list[Photo] = []
    data: bytes | None = None  # for a fetch: the chunk
    size: int | None = None  # for a fetch: of the whole file
