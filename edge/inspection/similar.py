"""The taught pictures that are most like a query."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.inspection.classify import Classify
from edge.inspection.samples import thumbnail_of
from edge.picture import Picture
from edge.vision.sheet import Tile, contact_sheet


class Match(Struct, frozen=True):
    sample: int  # its place among the recipe's samples
    source: str  # its path when it was taught
    label: str
    distance: float  # in the classifier's own metric


class Found(NamedTuple):
    source: str
    thumbnail: Array
    matches: list[Match]  # the nearest first


def most_similar(model: Classify, picture: Picture, count: int) -> Found:
    method, samples = model.method, model.samples
    point = method.classifier.embedded(method.describe(method.view(*method.read(picture)))[None])
    distances = method.classifier.distances(point, samples.points)[0]
    matches = [
        Match(at, samples.sources[at], model.classes[samples.labels[at]], float(distances[at]))
        for at in np.argsort(distances, kind="stable")[:count].tolist()
    ]
    return Found(picture.source, thumbnail_of(picture), matches)


def sheet_of(model: Classify, queries: Sequence[Found]) -> Array:
    """A line for each query: itself, then its matches."""

    def tile(match: Match) -> Tile:
        caption = (match.label, PurePath(match.source).name, f"distance {match.distance:.3g}")
        return Tile(model.samples.thumbnail(match.sample), caption)

    return contact_sheet(
        [
            [Tile(query.thumbnail, ("query", PurePath(query.source).name)), *map(tile, query.matches)]
            for query in queries
        ]
    )
