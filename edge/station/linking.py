"""Which blob of a new frame each track is. Lengths are pixels of the small picture."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from edge.arrays import Array
from edge.messages import Box
from edge.station.tracks import MOVED_PX, Sighting, Track
from edge.vision.blobs import Blob, joined, without
from edge.vision.cutout import CLUMP

_LEAST_OVERLAP = 0.3  # of the smaller of the two
_STRAY = 1.5  # of its size: how far from its expected place a rolling part is still known
_GROWN = 1.4  # times the area that was returned: something has joined it


def carried_on(
    tracks: list[Track], blobs: list[Blob], at_s: float, travel: Array, shape: tuple[int, ...], bounds: Box
) -> tuple[list[Track], list[Track]]:
    """The tracks of the new frame, and the old ones that it does not show. Each piece of a track goes on from it."""
    links = _with_long_parts_in_one(_link(tracks, blobs, travel, shape))
    pieces = Counter(track for each in links.values() for track in each)
    going_on: dict[Track, None] = {}  # a set, in order
    for blob, linked in links.items():
        linked = [track for track in linked if not track.still_frames] or linked
        waiting, returned = ([track for track in linked if track.done == done] for done in (False, True))
        rest: Blob | None = blob
        known_area = sum(max(track.returned_area, track.last.blob.area) for track in returned)
        if returned:
            # What touches a part that was returned is a part of its own.
            has_more = waiting or blob.area > _GROWN * known_area
            rest = without(blob, [track.expected_outline(travel) for track in returned], bounds) if has_more else None
            if rest and not waiting and rest.area < (_GROWN - 1) * min(track.last.blob.area for track in returned):
                rest = None
        if rest is None:
            area = max(max(track.returned_area, track.last.blob.area) for track in returned)
            sighting = Sighting(blob, at_s, travel)
            going_on[Track(sighting, sighting, moved=True, done=True, returned_area=area)] = None
            pieces.subtract(waiting)
        else:
            going_on |= dict.fromkeys([*returned, _continued(waiting, Sighting(rest, at_s, travel))])
    return list(going_on), [track for track in tracks if not pieces[track]]


def _continued(waiting: list[Track], sighting: Sighting) -> Track:
    if not waiting:
        return Track(sighting, sighting)
    eldest = min(waiting, key=lambda track: (-len(track.views), track.first.at_s))
    track = replace(eldest, last=sighting, views=list(eldest.views), missed_frames=0)
    if sum(not each.last.blob.at_rim for each in waiting) > 1:
        track.doubt = CLUMP
    return track


def _with_long_parts_in_one(links: dict[Blob, list[Track]]) -> dict[Blob, list[Track]]:
    """A split that runs through the whole picture does not make two boards of one."""
    for track in {track: None for tracks in links.values() for track in tracks if len(track.views) > 1}:
        pieces = [blob for blob, tracks in links.items() if track in tracks]
        if len(pieces) > 1:
            tracks = list({each: None for piece in pieces for each in links.pop(piece)})
            links[joined(pieces)] = tracks
    return links


def _link(tracks: list[Track], blobs: list[Blob], travel: Array, shape: tuple[int, ...]) -> dict[Blob, list[Track]]:
    """For each blob, the tracks that the belt has carried onto it."""
    expected, found = np.zeros((2, *shape), np.uint16)
    for number, track in enumerate(tracks, 1):
        cv2.drawContours(expected, [track.expected_outline(travel)], 0, (number,), cv2.FILLED)
    for number, blob in enumerate(blobs, 1):
        cv2.drawContours(found, [blob.outline], 0, (number,), cv2.FILLED)
    expected, found = expected[::2, ::2].ravel(), found[::2, ::2].ravel()
    both = np.flatnonzero((expected > 0) & (found > 0))
    pairs, counts = np.unique(expected[both].astype(np.int64) << 16 | found[both], return_counts=True)
    links: dict[Blob, list[Track]] = {blob: [] for blob in blobs}
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        track, blob = tracks[(pair >> 16) - 1], blobs[(pair & 0xFFFF) - 1]
        if 4 * count >= _LEAST_OVERLAP * min(track.last.blob.area, blob.area):
            links[blob].append(track)

    linked = {track for each in links.values() for track in each}
    strays = [track for track in tracks if track not in linked]
    middles = np.array([_middle(track.last.blob) + track.drift(travel) for track in strays]).reshape(-1, 2)
    areas = np.array([track.last.blob.area for track in strays])
    leaving = [track for track in tracks if track.done and track.last.blob.at_rim]
    for blob in [blob for blob in blobs if not links[blob]]:
        alike = (blob.area > 0.6 * areas) & (blob.area < 1.6 * areas)
        sizes_off = np.where(alike, np.hypot(*(_middle(blob) - middles).T) / np.sqrt(areas), np.inf)
        if sizes_off.min(initial=np.inf) < _STRAY:
            links[blob].append(strays[nearest := int(sizes_off.argmin())])
            middles[nearest] = np.inf  # it is taken
        elif blob.at_rim and min(blob.box[2:]) <= MOVED_PX:
            links[blob] += [track for track in leaving if _is_last_sliver(track, blob, travel)][:1]
    return links


def _is_last_sliver(track: Track, blob: Blob, travel: Array) -> bool:
    """The end of a returned part that is leaving the picture may be too thin to overlap where it was expected."""
    corner = np.add(track.last.blob.box[:2], track.drift(travel))
    offsets = np.subtract(blob.box[:2], corner)
    return bool(((offsets >= -MOVED_PX) & (offsets + blob.box[2:] <= np.add(track.last.blob.box[2:], MOVED_PX))).all())


def _middle(blob: Blob) -> Array:
    x, y, width, height = blob.box
    return np.array([x + width / 2, y + height / 2])
