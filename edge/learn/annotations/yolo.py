"""YOLO: a text file for each picture, with a class number and a box or a polygon on each line."""

import re
from pathlib import PurePath

import msgspec
import numpy as np

from edge.errors import EdgeError
from edge.files import printable
from edge.learn.annotations.canvas import Canvas
from edge.learn.annotations.classes import CLASS_LISTS, Classes, read_names
from edge.learn.annotations.listing import Album, Listing, Tell
from edge.learn.annotations.text import blaming, number, opening, read_text
from edge.learn.marked import Marked, MarkedSet

_CLASS_LISTS = ("data.yaml", "data.yml", "dataset.yaml", *CLASS_LISTS, "obj.names", "classes.names", "_darknet.labels")
_LINE = re.compile(rb"^\W*\d[\d.]*([ \t,;]+[-+\d.e]+){4}", re.MULTILINE)
_MOST_YAML = 2**18  # characters; its parser is slow


class _Data(msgspec.Struct):
    names: list[str] | dict[int, str]


def find(listing: Listing) -> list[str]:
    texts = [path for path in listing.ending(".txt") if PurePath(path).name.lower() not in CLASS_LISTS]
    album = Album(listing, listing.pictures if texts else [])
    named = {path for path in texts if album.matches(PurePath(path).stem) or "labels" in listing.folders(path)}
    if not any(_LINE.search(opening(path)) for path in named) and not (named and listing.find(*_CLASS_LISTS)):
        return []
    return [path for path in texts if path in named or _LINE.search(opening(path))]


def read(listing: Listing, files: list[str], tell: Tell) -> MarkedSet:
    if not (source := listing.find(*_CLASS_LISTS)):
        raise EdgeError(f"{listing.shown}: has YOLO files, but no class names; add classes.txt, obj.names or data.yaml")
    with blaming(source):
        names = _yaml_names(source) if source.lower().endswith(("yaml", "yml")) else dict(enumerate(read_names(source)))
        classes = Classes(names.values())
    album = Album(listing, listing.pictures)
    paths = album.paired((album.beside(path), path) for path in files)
    album.tell_unmarked(paths, "have no YOLO file, and count as clear", tell)

    def frame(picture: str) -> Marked:
        canvas = Canvas(picture)
        if path := paths.get(picture):
            with blaming(path):
                lines = read_text(path).splitlines()
            for at, line in enumerate(lines, 1):
                with blaming(path, f"line {at}"):
                    if numbers := [number(word) for word in line.partition("#")[0].split()]:
                        if (name := names.get(int(numbers[0]))) is None or numbers[0] % 1:
                            raise EdgeError(
                                f"the class {numbers[0]:g} is not in {printable(source)}, which counts from 0; "
                                "correct it, or add it there"
                            )
                        _draw(canvas, classes.value(name), numbers[1:])
        return canvas.marked()

    return MarkedSet(tuple(classes.names), [frame(picture) for picture in album.pictures])


def _draw(canvas: Canvas, value: int, numbers: list[float]) -> None:
    if len(numbers) == 5:  # a box, and the confidence of the detector that proposed it
        numbers = numbers[:4]
    if len(numbers) < 4 or len(numbers) % 2:
        raise EdgeError("is neither `class x y width height` nor a class and a polygon's corners; correct it")
    if max(numbers) > 2:
        raise EdgeError(f"has {max(numbers):g}, but YOLO counts in shares of the picture; divide pixels by its size")
    points = np.reshape(numbers, (-1, 2)) * canvas.size
    if len(points) == 2:
        canvas.box(value, np.array([points[0] - points[1] / 2, points[0] + points[1] / 2]))
    else:
        canvas.polygons(value, [points])


def _yaml_names(path: str) -> dict[int, str]:
    import yaml

    if len(text := read_text(path)) > _MOST_YAML:
        raise EdgeError(f"is over {_MOST_YAML >> 10} kB, the limit; keep only its `names`")
    try:
        data = yaml.load(text, yaml.BaseLoader)  # all strings, so that a class may be called `no` or `1`
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    names = msgspec.convert(data, _Data, strict=False).names
    return dict(enumerate(names) if isinstance(names, list) else sorted(names.items()))
