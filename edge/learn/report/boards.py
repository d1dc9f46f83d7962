"""The report of `evaluate` for the tasks `locate` and `anomaly`."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from pathlib import PurePath

import cv2

from edge.arrays import Array
from edge.errors import EdgeError
from edge.learn import summary
from edge.learn.boards import Board, BoardEvaluation, JudgedBoard
from edge.learn.report.page import Html, row, section, table, tag, thumbnail
from edge.learn.report.sections import curve_section, error_sections
from edge.messages import CLEAR, Verdict
from edge.picture import Picture
from edge.vision.overlay import write_text

Draw = Callable[[Picture, Verdict], Array]
_MOST_FRAMES, _SIDE = 24, 500  # these bound a page to a few megabytes
_TRUTH = (235, 99, 37)


def board_report(evaluation: BoardEvaluation, draw: Draw, boards: Sequence[Board]) -> list[Html]:
    pictures = {board.picture.source: board.picture for board in boards}
    inspected = [each for each in evaluation.mistakes if each.verdict.outcome != "error"]
    # Good and bad frames take turns, so that many false rejects cannot hide an escape.
    kinds = ([each for each in inspected if each.is_good == is_good] for is_good in (False, True))
    mixed = [each for each in chain.from_iterable(zip_longest(*kinds)) if each]
    worst = sorted(mixed, key=lambda each: not each.is_missorted)[:_MOST_FRAMES]
    count = f"{len(worst)} of {len(evaluation.mistakes)}; --json lists all." if worst else "None."
    return [
        *map(table, summary.board_score_tables(evaluation)),
        *error_sections(evaluation.errors),
        *([curve_section(evaluation.curve, evaluation.threshold, evaluation.incoming)] if evaluation.curve else []),
        section("Worst frames", tag("p", count), *(_pair(each, pictures[each.verdict.source], draw) for each in worst)),
    ]


def _pair(board: JudgedBoard, picture: Picture, draw: Draw) -> Html:
    """The truth beside what the recipe saw."""
    try:
        truth, seen = _truth(board, picture), draw(picture, board.verdict)
    except EdgeError as error:
        return tag("p", error)
    finally:
        picture.release()
    names = ", ".join(dict.fromkeys(defect.label for defect in board.truth)) or CLEAR
    counts = {"missed": board.missed, "falsely found": board.false_findings, "misnamed": board.misnamed}
    faults = [f"{count} {fault}" for fault, count in counts.items() if count]
    if board.is_missorted:
        faults.insert(0, "false reject" if board.is_good else "escape")
    return row(
        [
            thumbnail(truth, f"{PurePath(picture.source).name}, in truth: {names}", _SIDE),
            thumbnail(seen, f"score {board.verdict.score:.3g}: {', '.join(faults)}", _SIDE),
        ]
    )


def _truth(board: JudgedBoard, picture: Picture) -> Array:
    shrink = max(picture.size) / _SIDE
    canvas = picture.read(shrink).copy()
    for defect in board.truth:
        if defect.box:
            x, y, width, height = (round(value / shrink) for value in defect.box)
            cv2.rectangle(canvas, (x - 2, y - 2), (x + width + 1, y + height + 1), _TRUTH, 2)
            wide = cv2.getTextSize(defect.label, cv2.FONT_HERSHEY_SIMPLEX, 0.4, 1)[0][0] + 4
            left = max(0, min(x - 2, canvas.shape[1] - wide))
            top = y - 17 if y >= 17 else min(y + height + 2, len(canvas) - 15)
            cv2.rectangle(canvas, (left, top), (left + wide, top + 14), _TRUTH, -1)
            write_text(canvas, defect.label, (left + 2, top + 11), 0.4)
    return canvas
