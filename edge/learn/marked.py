"""Pictures of whole parts with their defects marked, whichever tool marked them."""

from collections.abc import Callable
from typing import NamedTuple

from edge.arrays import Array
from edge.messages import Box
from edge.picture import Picture

UNKNOWN = 255  # in a mask: perhaps a defect, perhaps not, such as a box's corners
LEAST_PIXELS = 12  # a smaller region of a mask is a speck, not a defect


class Marks(NamedTuple):
    mask: Array  # uint8, of the upright picture's size: 0 where sound, else 1 + the index of the class, or UNKNOWN
    defects: list[tuple[int, Box]]  # each one's mask value and box


class Marked(NamedTuple):
    picture: Picture
    marks: Callable[[], Marks]  # read or drawn at each call, so that a long list stays small


class MarkedSet(NamedTuple):
    classes: tuple[str, ...]  # the defects' names, without the background
    frames: list[Marked]
