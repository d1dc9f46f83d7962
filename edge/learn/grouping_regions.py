"""Suspect regions on unmarked boards, in groups of like ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from edge.errors import EdgeError
from edge.inspection.anomaly import Anomaly
from edge.inspection.locate import Locate
from edge.learn.anomaly import FOLDS, teach_anomaly
from edge.learn.grouping import group_pictures
from edge.learn.progress import Progress, counted, silent
from edge.messages import Box
from edge.parallel import in_parallel
from edge.picture import Picture

MOST_SUSPECTS = 5000  # later boards wait for the next grouping
_SAMPLE = 40  # boards that tell what is usual
_SUSPECT_AT = 0.7  # of the usual board's highest oddness, which is often a defect's
_CROP_SIDE = 96


class Suspect(NamedTuple):
    board: int
    box: Box
    label: str | None  # a recipe's name for it


def finder_for(boards: Sequence[Picture], progress: Progress = silent) -> Anomaly:
    """With no recipe. Most of a pile's surface is sound, also where every board has a defect."""
    try:
        model = teach_anomaly(boards[:: -(-len(boards) // _SAMPLE)], progress).recipe.model
    except EdgeError as error:
        raise EdgeError(
            f"finding suspects takes {FOLDS} different boards of one product, in one light; add some, or draw the boxes"
        ) from error
    assert isinstance(model, Anomaly)
    return structs.replace(model, threshold=_SUSPECT_AT, scale=structs.replace(model.scale, proportions=()))


def group_regions(
    boards: Sequence[Picture],
    finder: Locate | Anomaly | None,
    known: Mapping[int, Sequence[Box]],
    progress: Progress = silent,
) -> tuple[list[list[Suspect]], list[int]]:
    """The groups, and the boards on which nothing is suspect. Those in `known` have their suspects already."""
    if finder is None and len(known) < len(boards):
        finder = finder_for(boards, progress)

    def search(index: int) -> list[tuple[Suspect, Picture]] | None:
        board = boards[index]
        try:
            if finder is None or index in known:
                suspects = [Suspect(index, box, None) for box in known[index]]
            else:
                verdict, names = finder.judge(board), isinstance(finder, Locate)
                suspects = [Suspect(index, each.box, each.label if names else None) for each in verdict.defects]
                if not suspects and verdict.outcome != "pass":
                    return None  # not known to be plain
            return [(suspect, _close_up(board, suspect.box)) for suspect in dict.fromkeys(suspects)]
        except EdgeError:
            return None
        finally:
            board.release()

    by_label, plain = defaultdict(list), []
    searched = counted(in_parallel(search, range(len(boards))), len(boards), "Looking for suspects", progress)
    for index, found in enumerate(searched):
        if found == [] and index not in known:
            plain.append(index)
        for suspect, crop in found or ():
            by_label[suspect.label].append((suspect, crop))
        if sum(map(len, by_label.values())) >= MOST_SUSPECTS:
            break
    groups = [
        [alike[index][0] for index in group]
        for alike in by_label.values()
        for group in group_pictures([crop for _, crop in alike], progress, close_ups=True)
    ]
    return groups, plain


def _close_up(board: Picture, box: Box) -> Picture:
    x, y, width, height = box
    margin = max(4, min(width, height) // 4)
    left, top = max(0, min(x, board.size[0] - 1) - margin), max(0, min(y, board.size[1] - 1) - margin)
    around = (left, top, min(x + width + margin, board.size[0]) - left, min(y + height + margin, board.size[1]) - top)
    return Picture.from_bgr(board.read(max(1, max(around[2:]) / _CROP_SIDE), around).copy(), board.source)
