"""What the Teach view sends, in a query or as JSON."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.nodes.display.teaching import MOST_IN_PILE
from edge.nodes.display.teaching.records import Kind, Mark

_Pixels = Annotated[int, Meta(ge=-(10**6), le=10**6)]


class Product(Struct):
    product: str


class New(Product):
    kind: Kind


class Listing(Product):
    label: str | None = None
    offset: int = 0
    limit: int = 48


class Picture(Product):
    picture: str
    side: Annotated[int, Meta(ge=16, le=4096)] = 256
    x: _Pixels = 0
    y: _Pixels = 0
    width: _Pixels = 0  # 0 for the whole picture
    height: _Pixels = 0


class Upload(Product):
    name: str
    label: str | None = None
    split: bool = False


class Items(Product):
    items: list[str]
    label: str = ""


class Marks(Product):
    picture: str
    marks: list[Mark]


class Passing(Product):
    label: str
    passes: bool


class Training(Product):
    afresh: bool = False


class Taught(Product):
    lesson: str


class Station(Struct):
    station: str


class Back(Station):
    recipe: str  # the id that the page showed as live


class AtStation(Product):
    station: str


class Collecting(AtStation):
    limit: Annotated[int, Meta(ge=1, le=MOST_IN_PILE)]


class Lesson(AtStation):
    lesson: str
