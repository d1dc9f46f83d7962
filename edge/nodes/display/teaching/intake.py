"""Uploads and a station's photos, as files for the pile."""

import math
from collections import Counter
from typing import NamedTuple

import cv2

from edge.commands import Photo
from edge.decoding import Encoded, encode, opened
from edge.errors import EdgeError
from edge.messages import BusVerdict
from edge.nodes.display.teaching.naming import digest
from edge.picture import Picture
from edge.vision.split import split_parts

MOST_UPLOAD_BYTES = 100 * 2**20
MOST_IN_PILE = 5000
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "HEIF": ".heic"}


class Incoming(NamedTuple):
    id: str
    data: bytes
    suffix: str


def from_upload(name: str, data: bytes, split: bool) -> tuple[list[Incoming], list[str]]:
    """The file as it is, or a crop of each whole part in it; and what was left out."""
    if len(data) > MOST_UPLOAD_BYTES:
        raise EdgeError(f"{name}: is over {MOST_UPLOAD_BYTES >> 20} MB, the limit; save it smaller")
    picture = Picture(name, file := Encoded(name, data))
    if not split:
        picture.read(picture.shrink_to(64))  # damage shows only in decoding
        return [Incoming(digest(data), data, _suffix(file))], []
    cutouts = split_parts(picture)
    crops = [encode(each.picture.read(), "png", picture.mm_per_pixel) for each in cutouts if not each.doubt]
    doubts = Counter(each.doubt for each in cutouts if each.doubt)
    left_out = [f"{name}: {count} left out: {doubt}" for doubt, count in doubts.items()]
    if not cutouts:
        left_out.append(f"{name}: no part was found; spread the parts out on a plain background")
    return [Incoming(digest(crop), crop, ".png") for crop in crops], left_out


def view_id(verdict: BusVerdict, view: int) -> str:
    """The same whether the part was captured or corrected, so that it is never two examples."""
    return digest(f"{verdict.run} {verdict.seq} {view}".encode())


def from_photo(picture_id: str, photo: Photo) -> Incoming:
    file = Encoded("the station's picture", photo.data)
    return Incoming(picture_id, photo.data, _suffix(file))


def as_inspected(photo: Photo) -> Picture:
    """At the size that the station saw: boxes and grading rules count its pixels."""
    picture = Picture("the station's picture", Encoded("the station's picture", photo.data))
    if picture.size == (size := photo.box[2:]):
        return picture
    shrink = math.ceil(max(size) / max(picture.size))
    bgr = cv2.resize(picture.read(), size, interpolation=cv2.INTER_CUBIC)
    return Picture.from_bgr(bgr, picture.source, picture.mm_per_pixel and picture.mm_per_pixel / shrink)


def _suffix(file: Encoded) -> str:
    with opened(file) as image:
        return _SUFFIXES.get(str(image.format), f".{str(image.format).lower()}")
