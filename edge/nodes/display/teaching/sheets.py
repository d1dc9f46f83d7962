"""A board's marks, in a LabelMe file beside its picture."""

from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from edge.errors import EdgeError
from edge.files import printable, write_atomically
from edge.learn.annotations.text import read_text
from edge.learn.names import is_sound
from edge.messages import Box
from edge.nodes.display.teaching.records import Mark

UNKNOWN = "__ignore__"  # teaching takes such a box as neither sound nor defective


class _Shape(Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = "rectangle"

    @property
    def mark(self) -> Mark:
        xs, ys = ([round(point[axis]) for point in self.points] or [0] for axis in (0, 1))
        box = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
        return Mark(box, None if self.label == UNKNOWN else self.label)


class Sheet(Struct, rename="camel", kw_only=True):
    version: str = "5.0.0"
    flags: dict[str, bool] = {}  # ours is `needs_boxes`
    shapes: list[_Shape] = []
    image_path: str = ""
    image_data: str | None = None
    image_width: int = 0
    image_height: int = 0

    @classmethod
    def beside(cls, picture: Path) -> Self:
        if not (path := picture.with_suffix(".json")).exists():
            return cls()
        try:
            return msgspec.json.decode(read_text(str(path)), type=cls, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise EdgeError(f"{printable(path)}: is no LabelMe file ({error}); mend or remove it") from error

    def save(self, picture: Path) -> None:
        self.image_path = printable(picture.name)
        write_atomically(picture.with_suffix(".json"), msgspec.json.encode(self))

    @property
    def marks(self) -> list[Mark]:
        return [shape.mark for shape in self.shapes]

    @property
    def defects(self) -> set[str]:
        return {shape.label for shape in self.shapes if shape.label != UNKNOWN and not is_sound(shape.label)}

    @property
    def is_settled(self) -> bool:
        return not self.flags.get("needs_boxes") and all(shape.label != UNKNOWN for shape in self.shapes)

    def mark(self, marks: list[Mark]) -> None:
        """In place of the old marks. An outline that was drawn in LabelMe stays while its box does."""
        drawn, self.shapes = {shape.mark.box: shape for shape in self.shapes}, []
        for mark in marks:
            x, y, width, height = mark.box
            shape = drawn.pop(mark.box, None) or _Shape("", [(x, y), (x + width, y + height)])
            shape.label = mark.label or UNKNOWN
            self.shapes.append(shape)


def clipped(box: Box, size: tuple[int, int]) -> Box | None:
    x, y = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[0] + box[2], size[0]), min(box[1] + box[3], size[1])
    return (x, y, right - x, bottom - y) if right > x and bottom > y else None
