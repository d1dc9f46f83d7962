"""What teaching tells its callers. msgspec encodes all of it."""

from typing import Literal

from msgspec import Struct

from edge.messages import Box, Outcome

Kind = Literal["parts", "boards"]
JobKind = Literal["group", "train", "trial"]


class Class(Struct):
    name: str
    count: int  # examples; for boards, the boards that show it
    passes: bool
    fixed: bool  # its name says that it passes


class Lesson(Struct, kw_only=True):
    """A recipe that was taught from a product."""

    name: str  # also for the station's file
    id: str
    task: str
    time: str  # UTC
    summary: list[str]
    advice: list[str]
    mentioned: list[str]  # the ids of the pictures that the advice is about
    command: str  # the `edge train` that teaches the same


class Product(Struct, kw_only=True):
    name: str
    kind: Kind
    pile: int
    examples: int
    classes: list[Class]
    lessons: list[Lesson]  # newest first
    warning: str | None  # why training needs `afresh`


class Mark(Struct, frozen=True):
    """A box on a board, in the picture's pixels. The label `clear` is no defect, and None a suspect not yet settled."""

    box: Box
    label: str | None = None


class Item(Struct, kw_only=True):
    """A picture, or a suspect region of one."""

    id: str  # for `name`
    picture: str  # for `picture`, `board` and the rest
    box: Box | None = None  # of a region
    label: str | None = None  # of an example of a part
    marks: list[Mark] = []  # of a whole board
    size: tuple[int, int] | None = None  # of a board
    needs_boxes: bool = False  # a correction says that a defect on this board was missed


class Page(Struct):
    items: list[Item]  # newest first
    total: int


class Group(Struct):
    items: list[Item]  # the most typical first
    suggestion: str | None = None  # a likely name


class Added(Struct):
    pictures: list[str] = []  # the new ones' ids
    duplicates: int = 0
    left_out: list[str] = []  # a sentence for each cause


class Change(Struct):
    entry: int  # in the archive
    old: Outcome
    new: Outcome
    old_label: str | None
    new_label: str | None


class Checked(Struct):
    """A corrected part, judged again."""

    entry: int
    correction: str
    right: bool
    taught_with: bool


class Trial(Struct, kw_only=True):
    lesson: str
    station: str
    parts: int
    table: dict[Outcome, dict[Outcome, int]]  # by old outcome, then new
    changed: list[Change]
    corrections: list[Checked]
    notes: list[str]  # sentences to show with it


class Job(Struct, kw_only=True):
    id: int
    kind: JobKind
    product: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    stage: str = "Starting"
    done: int = 0  # of this stage
    total: int = 0
    error: str | None = None
    lesson: Lesson | None = None  # what `train` made
    trial: Trial | None = None
