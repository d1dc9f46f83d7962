"""What `anomaly` keeps of each good part. No picture stays in memory, and the cells kept have one budget."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.errors import EdgeError
from edge.learn.blemishes import blemished
from edge.learn.copies import Signature, copy_groups, signature
from edge.learn.progress import Progress, worked
from edge.picture import Picture
from edge.vision.cells import cell_features
from edge.vision.fitness import signs
from edge.vision.framed import Framed
from edge.vision.framing import USUAL_SIDE, Framing, Glance
from edge.vision.proportions import is_whole, proportions

# Over all the parts.
_PLAIN_CELLS, _SOUND_CELLS, _BLEMISHED_CELLS = 50_000, 75_000, 25_000
_PAINTED_FRAMES = 150
_CELLS_PER_BLEMISH = 1200
_COVERED, _UNTOUCHED = 0.3, 0.02  # shares of a cell


class Survey(NamedTuple):
    pictures: list[Picture]  # readable and different
    glances: list[Glance]
    unreadable: list[str]
    copies: list[str]


class GoodPart(NamedTuple):
    picture: Picture
    signs: Array
    proportions: Array
    whole: bool
    plain: Array  # [n, features] of cells of the part as it is
    sound: Array  # of cells between made-up blemishes
    blemished: Array  # of cells in them


def survey(pictures: Sequence[Picture], progress: Progress) -> Survey:
    def look_at(picture: Picture) -> tuple[Picture, Glance, Signature] | str:
        try:
            return picture, Glance.at(picture), signature(picture.read(picture.shrink_to(USUAL_SIDE)))
        except EdgeError as error:
            return str(error)
        finally:
            picture.release()

    looks = worked(look_at, pictures, "Finding the parts", progress)
    read = [look for look in looks if not isinstance(look, str)]
    found = Survey([], [], [look for look in looks if isinstance(look, str)], [])
    firsts = copy_groups([look[2] for look in read]).tolist() if read else []
    for index, (picture, glance, _) in enumerate(read):
        if firsts[index] == index:
            found.pictures.append(picture)
            found.glances.append(glance)
        else:
            found.copies.append(f"{picture.source} = {read[firsts[index]][0].source}")
    return found


def good_parts(pictures: Sequence[Picture], framing: Framing, progress: Progress) -> list[GoodPart]:
    paintings = math.ceil(_PAINTED_FRAMES / len(pictures))

    def study(index: int) -> GoodPart:
        picture, rng = pictures[index], np.random.default_rng(index)
        framed = framing.frame(picture)
        picture.release()
        plain = _some(cell_features(framed), framed.interior, _PLAIN_CELLS / len(pictures), rng)
        painted = [_painted_cells(framed, 1 / (paintings * len(pictures)), rng) for _ in range(paintings)]
        sound, marred = map(np.vstack, zip(*painted, strict=True))
        return GoodPart(picture, signs(framed), proportions(framed.part), is_whole(framed.part), plain, sound, marred)

    return worked(study, range(len(pictures)), "Studying the good parts", progress)


def _painted_cells(framed: Framed, share: float, rng: Generator) -> tuple[Array, Array]:
    """This `share` of all sound cells and of all blemished ones, from one painting."""
    bgr, cover = blemished(framed.bgr, framed.part, math.ceil(cv2.countNonZero(framed.part) / _CELLS_PER_BLEMISH), rng)
    features = cell_features(replace(framed, bgr=bgr))
    sound = framed.interior * (cv2.dilate(cover, np.ones((3, 3), np.uint8)) < _UNTOUCHED)
    covered = (framed.interior * (cover > _COVERED)).astype(np.float32)
    # Weighted against crowding, or the large blemishes would leave no room for specks and scratches.
    weights = covered / (cv2.blur(covered, (9, 9)) + 1e-3)
    return _some(features, sound, share * _SOUND_CELLS, rng), _some(features, weights, share * _BLEMISHED_CELLS, rng)


def _some(features: Array, weights: Array, count: float, rng: Generator) -> Array:
    """[count, features] of cells drawn by their `weights`; none if all those are 0."""
    cells, chances = features.reshape(len(features), -1).T, weights.ravel().astype(np.float64)
    if not chances.any():
        return cells[:0].copy()
    return cells[rng.choice(len(cells), math.ceil(count), p=chances / chances.sum())]
