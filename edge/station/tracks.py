"""Things on the belt, and which blob of a new frame each of them is. Lengths are pixels of the small picture."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.blobs import Blob
from edge.vision.cutout import Cutout

_LEAST_OVERLAP = 0.3  # of the smaller of the two
_STRAY = 1.5  # of its size: how far from its expected place a rolling part is still known


class Sighting(NamedTuple):
    blob: Blob
    at_s: float
    travel: Array  # the belt's


class View(NamedTuple):
    cutout: Cutout
    sighting: Sighting


@dataclass(eq=False)
class Track:
    first: Sighting
    last: Sighting
    views: list[View] = field(default_factory=list)
    glimpse: View | None = None  # the latest, while it has no views
    whole: bool = False  # its one view shows all of it
    moved: bool = False  # with the belt, so it is a part
    done: bool = False  # it has been returned
    doubt: str | None = None
    missed_frames: int = 0
    still_frames: int = 0  # in which the belt ran on and it did not
    guessed_px: float = 0.0  # of its travel

    def drift(self, travel: Array) -> Array:
        """How far the belt has carried it since it was last seen."""
        return np.zeros(2) if self.still_frames else travel - self.last.travel


def lies_still(track: Track, blobs: list[Blob]) -> bool:
    """Whether one of the blobs is where this track was first seen."""
    box = track.first.blob.box
    return any(
        abs(blob.box[0] - box[0]) <= 1 and all(abs(a - b) <= 1 for a, b in zip(blob.box, box, strict=True))
        for blob in blobs
    )


def link(tracks: list[Track], blobs: list[Blob], travel: Array, shape: tuple[int, ...]) -> dict[Blob, list[Track]]:
    """For each blob, the tracks that the belt has carried onto it."""
    expected, found = np.zeros((2, *shape), np.uint16)
    for number, track in enumerate(tracks, 1):
        dx, dy = track.drift(travel).tolist()
        cv2.drawContours(expected, [track.last.blob.outline], 0, (number,), cv2.FILLED, offset=(round(dx), round(dy)))
    for number, blob in enumerate(blobs, 1):
        cv2.drawContours(found, [blob.outline], 0, (number,), cv2.FILLED)
    expected, found = expected[::2, ::2].ravel(), found[::2, ::2].ravel()
    both = np.flatnonzero((expected > 0) & (found > 0))
    pairs, counts = np.unique(expected[both].astype(np.int64) << 16 | found[both], return_counts=True)
    links = defaultdict(list)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        track, blob = tracks[(pair >> 16) - 1], blobs[(pair & 0xFFFF) - 1]
        if 4 * count >= _LEAST_OVERLAP * min(track.last.blob.area, blob.area):
            links[blob].append(track)

    linked = {track for each in links.values() for track in each}
    strays = [track for track in tracks if track not in linked]
    for blob in blobs:
        if blob not in links and (near := [track for track in strays if _stray(track, blob, travel) < _STRAY]):
            links[blob].append(min(near, key=lambda track: _stray(track, blob, travel)))
            strays.remove(links[blob][0])
    return links


def _stray(track: Track, blob: Blob, travel: Array) -> float:
    """How far the blob is from the track's expected place, in its own sizes."""
    known = track.last.blob
    if not 0.6 < blob.area / known.area < 1.6:
        return float("inf")
    (x, y, width, height), (dx, dy) = known.box, track.drift(travel).tolist()
    apart_x, apart_y = blob.box[0] + blob.box[2] / 2 - x - width / 2, blob.box[1] + blob.box[3] / 2 - y - height / 2
    return ((apart_x - dx) ** 2 + (apart_y - dy) ** 2) ** 0.5 / known.area**0.5
