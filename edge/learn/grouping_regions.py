"""Suspect regions on unmarked boards, in groups of like ones."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.anomaly import Anomaly
from edge.inspection.locate import Locate
from edge.learn.grouping import group_pictures
from edge.learn.progress import Progress, silent, worked
from edge.messages import Box, Defect
from edge.models.gaussian import Gaussian
from edge.picture import Picture
from edge.vision.cells import cell_features
from edge.vision.framed import Framed
from edge.vision.framing import Framing, Glance
from edge.vision.regions import defect_at, suspect_regions

MOST_SUSPECTS = 12  # on one board, the surest
_SAMPLE, _CELLS = 40, 1000  # boards, and cells of each, that tell what is usual
_LOW, _HIGH = 2.5, 4.0  # a suspect's edge and peak, in robust standard deviations of the cells' rarity
_CROP_SIDE = 96

R = TypeVar("R")
Finder = Callable[[Picture], list[Defect]]


class Suspect(NamedTuple):
    board: int
    box: Box
    label: str | None  # a recipe's name for it


def by_recipe(model: Locate | Anomaly) -> Finder:
    return lambda board: model.judge(board).defects


def by_rarity(boards: Sequence[Picture], progress: Progress = silent) -> Finder:
    """With no recipe. Most of a pile's surface is sound, also where every board has a defect."""
    sample = list(boards[:: -(-len(boards) // _SAMPLE)])
    glances = worked(lambda board: _or_none(Glance.at, board), sample, "Looking at the boards", progress)
    if not (sample := [board for board, glance in zip(sample, glances, strict=True) if glance]):
        raise EdgeError("no picture in the pile can be read; remove them, and add others")
    framing = Framing.of(glance for glance in glances if glance)

    def cells(board: Picture) -> Array:
        framed = framing.frame(board)
        board.release()
        inside = cell_features(framed)[:, framed.interior > 0].T
        return inside[np.random.default_rng(0).permutation(len(inside))[:_CELLS]]

    vectors = np.vstack(worked(cells, sample, "Learning what is usual", progress))
    usual = Gaussian.fit(vectors)
    for _ in range(2):  # without the rarest, which are the defects
        distances = usual.distances(vectors.T)
        usual = Gaussian.fit(vectors[distances <= np.quantile(distances, 0.9)])

    def find(board: Picture) -> list[Defect]:
        framed = framing.frame(board)
        rarity = _rarity(usual, framed)
        return [
            defect_at(each, rarity, max(_LOW, each.peak * 0.6), framed, "anomaly", each.peak)
            for each in suspect_regions(rarity, _LOW, _HIGH)[:MOST_SUSPECTS]
        ]

    return find


def group_regions(
    boards: Sequence[Picture], find: Finder, known: Mapping[int, Sequence[Box]], progress: Progress = silent
) -> tuple[list[list[Suspect]], list[int]]:
    """The groups, and the boards on which nothing is suspect. Those in `known` have their suspects already."""

    def search(index: int, board: Picture) -> list[tuple[Suspect, Picture]]:
        if index in known:
            suspects = [Suspect(index, box, None) for box in known[index]]
        else:
            surest = sorted(find(board), key=lambda defect: -defect.confidence)[:MOST_SUSPECTS]
            suspects = [Suspect(index, d.box, None if d.label == "anomaly" else d.label) for d in surest]
        return [(suspect, _close_up(board, suspect.box)) for suspect in dict.fromkeys(suspects)]

    def guarded(index: int) -> list[tuple[Suspect, Picture]] | None:
        return _or_none(lambda board: search(index, board), boards[index])

    results = worked(guarded, range(len(boards)), "Looking for suspects", progress)
    by_label = defaultdict(list)
    for suspect, crop in (each for result in results for each in result or ()):
        by_label[suspect.label].append((suspect, crop))
    groups = [
        [alike[index][0] for index in group]
        for alike in by_label.values()
        for group in group_pictures([crop for _, crop in alike], progress, close_ups=True)
    ]
    return groups, [index for index, result in enumerate(results) if result == [] and index not in known]


def _rarity(usual: Gaussian, framed: Framed) -> Array:
    features, inside = cell_features(framed), framed.interior
    distances = usual.distances(features.reshape(len(features), -1)).reshape(inside.shape)
    rarity = cv2.GaussianBlur(np.log(distances + 1e-3), (0, 0), 1)
    low, middle = np.quantile(rarity[inside > 0], (0.16, 0.5))
    trust = cv2.blur(inside.astype(np.float32), (9, 9)) * inside  # the edge of every part is rare
    return ((rarity - middle) / max(middle - low, 0.15) * trust).astype(np.float32)


def _close_up(board: Picture, box: Box) -> Picture:
    x, y, width, height = box
    margin = max(4, min(width, height) // 4)
    left, top = max(0, min(x, board.size[0] - 1) - margin), max(0, min(y, board.size[1] - 1) - margin)
    around = (left, top, min(x + width + margin, board.size[0]) - left, min(y + height + margin, board.size[1]) - top)
    return Picture.from_bgr(board.read(max(1, max(around[2:]) / _CROP_SIDE), around).copy(), board.source)


def _or_none(work: Callable[[Picture], R], board: Picture) -> R | None:
    try:
        return work(board)
    except EdgeError:
        return None
    finally:
        board.release()
