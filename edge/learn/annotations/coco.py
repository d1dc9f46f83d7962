"""COCO: one JSON file for many pictures, with boxes, polygons or run-length masks."""

import re
from collections import defaultdict

import msgspec
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.decoding import MAX_PIXELS
from edge.errors import EdgeError
from edge.learn.annotations.canvas import Canvas
from edge.learn.annotations.classes import Classes
from edge.learn.annotations.listing import Album, Listing, Tell
from edge.learn.annotations.text import blaming, read_text
from edge.learn.marked import MarkedSet

_KEYS = re.compile(rb'"(images|annotations)"\s*:\s*\[\s*\{')
_Id = int | str


class _Image(Struct):
    id: _Id
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(Struct):
    id: _Id
    name: str
    supercategory: str | None = None


class _Runs(Struct):
    size: tuple[int, int]  # height, width
    counts: list[int] | str


class _Annotation(Struct):
    image_id: _Id
    category_id: _Id
    bbox: list[float] | None = None
    segmentation: list[list[float]] | _Runs | None = None


class _File(Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def find(listing: Listing) -> list[str]:
    return listing.starting_like(".json", _KEYS)


def read(listing: Listing, files: list[str], tell: Tell) -> MarkedSet:
    album, classes, frames = Album(listing, listing.pictures), Classes(), {}
    sources: list[tuple[str, str]] = []
    for path in files:
        with blaming(path):
            file = msgspec.json.decode(read_text(path), type=_File, strict=False)
            values, annotations = _values(file, classes), _by_image(file)
        pictures = [album.written(image.file_name, path) for image in file.images]
        sources += [
            (picture, f"{path} (image {image.id})") for picture, image in zip(pictures, file.images, strict=True)
        ]
        for picture, image in zip(pictures, file.images, strict=True):
            with blaming(path, f"image {image.id}"):
                canvas = Canvas(picture, (image.width or 0, image.height or 0))
                for annotation in annotations[str(image.id)]:
                    if (value := values.get(str(annotation.category_id))) is None:
                        raise EdgeError(f"the category {annotation.category_id} is not in `categories`; add it there")
                    _draw(canvas, value, annotation)
            frames[picture] = canvas.marked()
    album.tell_unmarked(album.paired(sources), "are not listed in the COCO file, and are left out", tell)
    return MarkedSet(tuple(classes.names), [frames[picture] for picture in album.pictures if picture in frames])


def _values(file: _File, classes: Classes) -> dict[str, int]:
    if len({str(category.id) for category in file.categories}) < len(file.categories):
        raise EdgeError("gives two categories one id; export it again")
    # Roboflow lists the project itself as a category, above the real ones.
    parents = {category.supercategory for category in file.categories if category.supercategory != category.name}
    used = {str(annotation.category_id) for annotation in file.annotations}
    real = [category for category in file.categories if category.name not in parents or str(category.id) in used]
    return {str(category.id): classes.value(category.name) for category in real}


def _by_image(file: _File) -> dict[str, list[_Annotation]]:
    annotations = defaultdict(list)
    for annotation in file.annotations:
        annotations[str(annotation.image_id)].append(annotation)
    listed = {str(image.id) for image in file.images}
    if len(listed) < len(file.images):
        raise EdgeError("gives two images one id; export it again")
    if unlisted := annotations.keys() - listed:
        raise EdgeError(f"marks the image {min(unlisted)}, which is not in `images`; export it again")
    return annotations


def _draw(canvas: Canvas, value: int, annotation: _Annotation) -> None:
    outline = annotation.segmentation
    if isinstance(outline, _Runs):
        canvas.require_size(outline.size[::-1])
        canvas.stencil(value, _unrolled(outline))
    elif pieces := [np.reshape(piece, (-1, 2)) for piece in outline or [] if len(piece) >= 6]:
        canvas.polygons(value, pieces)
    elif annotation.bbox and len(annotation.bbox) == 4:
        canvas.box(value, np.reshape(annotation.bbox, (2, 2)).cumsum(axis=0))
    else:
        raise EdgeError("has an annotation with neither a box nor an outline; export boxes or polygons")


def _unrolled(runs: _Runs) -> Array:
    """Runs of outside and inside take turns, down one column after the other."""
    counts = _counts(runs.counts) if isinstance(runs.counts, str) else runs.counts
    height, width = runs.size
    if not 0 < sum(counts) == height * width <= MAX_PIXELS or min(counts) < 0:
        raise EdgeError(f"has a run-length mask that does not fill {width} x {height} pixels; export it again")
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T


def _counts(text: str) -> list[int]:
    """Each character holds 5 bits, the lowest first, and a sixth for "more follows". The last is signed."""
    counts: list[int] = []
    count = shift = 0
    for code in (byte - ord("0") for byte in text.encode()):
        count, shift = count | (code & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a run is too long")
        if not code & 32:
            count -= (code & 16) << (shift - 4)
            counts.append(count + counts[-2] if len(counts) > 2 else count)  # stored as a change since the last alike
            count = shift = 0
    return counts
