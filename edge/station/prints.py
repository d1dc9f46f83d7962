"""Copies of what a station inspected, which hold no camera's buffer."""

import math
from typing import NamedTuple, Self

from edge.arrays import Array
from edge.commands import Format, Photo
from edge.decoding import encode
from edge.messages import Box
from edge.picture import Picture
from edge.station.jobs import Order


class Print(NamedTuple):
    bgr: Array
    box: Box  # what it shows, in the pixels of the part's verdict
    mm_per_pixel: float | None  # of `bgr`
    doubt: str | None
    reduced: int

    @classmethod
    def of(cls, picture: Picture, longest_side: int, box: Box) -> Self:
        shrink = math.ceil(max(box[2:]) / longest_side)
        bgr = picture.read(shrink, box)
        picture.release()
        own = bgr if bgr.flags.owndata else bgr.copy()
        return cls(
            own, box, picture.mm_per_pixel and picture.mm_per_pixel * shrink, picture.doubt, shrink * picture.reduced
        )

    def within(self, longest_side: int) -> "Print":
        if max(self.bgr.shape[:2]) <= longest_side:
            return self
        picture = Picture.from_bgr(self.bgr, mm_per_pixel=self.mm_per_pixel)
        smaller = Print.of(picture, longest_side, picture.box)
        return smaller._replace(box=self.box, doubt=self.doubt, reduced=smaller.reduced * self.reduced)

    def encoded(self, kind: Format) -> Photo:
        return Photo(data=encode(self.bgr, kind, self.mm_per_pixel, self.reduced), box=self.box, doubt=self.doubt)


def prints_of(order: Order, longest_side: int) -> list[Print]:
    """One for each view of the part, as the inspector sees it."""
    prints = []
    for cutout, (right, down) in order.views:
        whole = Print.of(cutout.picture, longest_side, cutout.picture.box)
        box = (cutout.origin[0] + right, cutout.origin[1] + down, *cutout.size)
        prints.append(whole._replace(box=box, doubt=order.doubt or whole.doubt))
    return prints
