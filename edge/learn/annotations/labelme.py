"""LabelMe: a JSON file of named shapes for each picture."""

import io
import re

import msgspec
import numpy as np
from msgspec import Struct
from PIL import Image

from edge.errors import EdgeError
from edge.learn.annotations.canvas import Canvas
from edge.learn.annotations.classes import listed_classes
from edge.learn.annotations.listing import Album, Listing, Tell
from edge.learn.annotations.text import blaming, read_text
from edge.learn.marked import MarkedSet

_KEYS = re.compile(rb'"(shapes|imagePath|imageData)"\s*:')
_LEAST_POINTS = {
    **dict.fromkeys(("polygon", "rotation", "oriented_rectangle"), 3),
    **dict.fromkeys(("rectangle", "circle", "line", "linestrip", "mask"), 2),
    "point": 1,
}


class _Shape(Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None  # early versions had polygons alone
    mask: bytes | None = None  # a PNG of the box between the points


class _File(Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None


def find(listing: Listing) -> list[str]:
    return listing.starting_like(".json", _KEYS)


def read(listing: Listing, files: list[str], tell: Tell) -> MarkedSet:
    album, classes = Album(listing, listing.pictures), listed_classes(listing)
    pairs, frames = [], {}
    for path in files:
        with blaming(path):
            file = msgspec.json.decode(read_text(path), type=_File, strict=False)
        picture = album.beside(path, written=file.image_path or "")
        with blaming(path):
            canvas = Canvas(picture, (file.image_width or 0, file.image_height or 0))
        for at, shape in enumerate(file.shapes, 1):
            with blaming(path, f"shape {at}"):
                _draw(canvas, classes.value(shape.label), shape)
        pairs.append((picture, path))
        frames[picture] = canvas.marked()
    album.tell_unmarked(album.paired(pairs), "have no LabelMe file, and count as clear", tell)
    return MarkedSet(tuple(classes.names), [frames.get(each) or Canvas(each).marked() for each in album.pictures])


def _draw(canvas: Canvas, value: int, shape: _Shape) -> None:
    kind, points = shape.shape_type or "polygon", np.array(shape.points)
    if kind not in _LEAST_POINTS:
        raise EdgeError(f"is of the type {kind!r}; draw it as one of {', '.join(_LEAST_POINTS)}")
    if len(points) < _LEAST_POINTS[kind]:
        raise EdgeError(f"is a {kind} of {len(points)} points; draw it again")
    match kind:
        case "rectangle":
            canvas.box(value, points)
        case "circle":
            canvas.line(value, points[:1], 2 * float(np.hypot(*points[1] - points[0])))
        case "line" | "linestrip" | "point":
            canvas.line(value, points)
        case "mask":
            with Image.open(io.BytesIO(shape.mask or b""), formats=["PNG"]) as image:
                if image.width * image.height > 2 * canvas.size[0] * canvas.size[1] > 2:
                    raise EdgeError("has a mask that is larger than the picture; draw it again")
                canvas.stencil(value, np.asarray(image.convert("L")) > 0, *map(int, points.min(axis=0)))
        case _:
            canvas.polygons(value, [points])
