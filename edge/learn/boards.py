"""Scoring a `locate` or an `anomaly` recipe on whole parts, from its verdicts alone."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from edge.errors import EdgeError
from edge.files import printable
from edge.inspection.inspector import Inspector
from edge.learn.annotations import read_marked
from edge.learn.annotations.listing import Tell
from edge.learn.dataset import folder_names, read_classes, task_of
from edge.learn.evaluate import measured_tradeoff
from edge.learn.graded import rules_pass, scored_for_the_curve
from edge.learn.metrics import Rate
from edge.learn.names import class_key, is_sound
from edge.learn.pairing import pair_boxes
from edge.learn.progress import Progress, silent, worked
from edge.messages import Box, Verdict
from edge.models.tradeoff import Point
from edge.picture import Picture


class TrueDefect(Struct, frozen=True):
    label: str
    box: Box | None  # None where only the class folder tells of it


class Board(NamedTuple):
    picture: Picture
    defects: list[TrueDefect]


class JudgedBoard(Struct, frozen=True):
    truth: list[TrueDefect]
    verdict: Verdict
    is_good: bool  # clear, or with allowed defects alone
    missed: int = 0
    false_findings: int = 0
    misnamed: int = 0

    @property
    def is_missorted(self) -> bool:
        return self.is_good != (self.verdict.outcome == "pass")


class FrameRates(Struct, frozen=True):
    clear_passed: Rate
    defective_caught: Rate
    escapes: Rate  # frames with a defect that is not allowed, which passed
    false_rejects: Rate  # the other frames, which did not
    unsure: Rate


class BoardEvaluation(Struct, kw_only=True):
    """What the outcomes would do on a line. A figure is None where no frame can tell it."""

    task: str
    pictures: int
    clear_passed: float | None
    defective_caught: float | None
    auroc: float | None
    frames: FrameRates
    passing: list[str]
    threshold: float
    incoming: float | None
    curve: list[Point]
    errors: list[str]  # pictures that were not inspected; they count as not passed, with nothing found
    mistakes: list[JudgedBoard]  # the worst first


class DefectScores(Struct, frozen=True):
    found: Rate  # true defects of this class that were found, under any name
    precision: Rate  # these three count only pairs whose name is right
    recall: Rate
    f1: float | None


class LocateEvaluation(BoardEvaluation, kw_only=True):
    """Also each finding against each true defect."""

    f1: float | None
    named_f1: float | None
    precision: Rate
    recall: Rate
    per_class: dict[str, DefectScores]


def read_boards(folder: str | Path, task: str, tell: Tell) -> list[Board]:
    """From marked pictures; for the task `anomaly`, also from class folders."""
    if task_of(folder) == "locate":
        classes, frames = read_marked(folder, tell)
        return [
            Board(picture, [TrueDefect(classes[value - 1], box) for value, box in marks().defects])
            for picture, marks in frames
        ]
    if task == "locate":
        raise EdgeError(
            f"{printable(folder)}: has no marked defects, which a locate recipe is scored on; "
            "give images/ with masks/, or with YOLO, Pascal VOC, COCO or LabelMe files"
        )
    if not any(map(is_sound, folder_names(folder))):
        raise EdgeError(
            f"{printable(folder)}: does not say which parts are good; "
            "put those in a folder named good and the rest in others, or mark the defects"
        )
    return [Board(each, [] if is_sound(label) else [TrueDefect(label, None)]) for each, label in read_classes(folder)]


def evaluate_boards(
    inspector: Inspector, boards: Sequence[Board], progress: Progress = silent, incoming: float | None = None
) -> BoardEvaluation:
    """A class that the recipe does not know is not allowed; it can be found, but never named."""
    model, task = inspector.recipe.model, inspector.recipe.task
    pictures = [board.picture for board in boards]
    verdicts = worked(inspector.inspect_part, pictures, "Inspecting", progress)
    allowed = set(map(class_key, model.passing))

    def is_good(board: Board, verdict: Verdict) -> bool:
        if inspector.grading:
            return rules_pass(inspector, board.picture, [(each.label, each.box) for each in board.defects], verdict)
        return all(class_key(defect.label) in allowed for defect in board.defects)

    verdicts = scored_for_the_curve(inspector, pictures, verdicts)
    judged = [
        JudgedBoard(board.defects, verdict, is_good(board, verdict))
        for board, verdict in zip(boards, verdicts, strict=True)
    ]
    tally = _Tally(getattr(model, "classes", ()))
    if task == "locate":
        judged = [tally.add(each) for each in judged]
    tradeoff = measured_tradeoff(inspector, pictures, verdicts, [each.is_good for each in judged])
    incoming = tradeoff.incoming(incoming or inspector.recipe.aim.incoming) if tradeoff else None
    rates = _frame_rates(judged)
    evaluation = BoardEvaluation(
        task=task,
        pictures=len(boards),
        clear_passed=rates.clear_passed.share,
        defective_caught=rates.defective_caught.share,
        auroc=_auroc(judged),
        frames=rates,
        passing=list(model.passing),
        threshold=model.threshold,
        incoming=incoming,
        curve=tradeoff.curve(model.threshold, incoming) if tradeoff else [],
        errors=[verdict.reason or "" for verdict in verdicts if verdict.outcome == "error"],
        mistakes=sorted((each for each in judged if any(_gravity(each)[:3])), key=_gravity, reverse=True),
    )
    return tally.added_to(evaluation) if task == "locate" else evaluation


class _Tally:
    """Defects by class, spelled as the recipe does."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._spellings = {class_key(name): name for name in classes}
        self._true, self._found, self._paired, self._named = (Counter[str]() for _ in range(4))

    def add(self, board: JudgedBoard) -> JudgedBoard:
        findings = board.verdict.defects
        true, found = (
            [self._spellings.setdefault(class_key(each.label), each.label) for each in defects]
            for defects in (board.truth, findings)
        )
        pairs = pair_boxes([each.box for each in findings], [each.box for each in board.truth if each.box])
        named = [true[other] for one, other in pairs if found[one] == true[other]]
        self._true.update(true)
        self._found.update(found)
        self._paired.update(true[other] for _, other in pairs)
        self._named.update(named)
        paired = len(pairs)
        return structs.replace(
            board, missed=len(true) - paired, false_findings=len(found) - paired, misnamed=paired - len(named)
        )

    def added_to(self, evaluation: BoardEvaluation) -> LocateEvaluation:
        true, found, paired, named = self._true, self._found, self._paired, self._named
        return LocateEvaluation(
            **structs.asdict(evaluation),
            f1=_f1(paired.total(), true.total(), found.total()),
            named_f1=_f1(named.total(), true.total(), found.total()),
            precision=Rate.counting(paired.total(), found.total()),
            recall=Rate.counting(paired.total(), true.total()),
            per_class={
                name: DefectScores(
                    found=Rate.counting(paired[name], true[name]),
                    precision=Rate.counting(named[name], found[name]),
                    recall=Rate.counting(named[name], true[name]),
                    f1=_f1(named[name], true[name], found[name]),
                )
                for name in self._spellings.values()
            },
        )


def _f1(pairs: int, true: int, found: int) -> float | None:
    return 2 * pairs / (true + found) if true + found else None


def _frame_rates(judged: Sequence[JudgedBoard]) -> FrameRates:
    clear = [each.verdict.outcome for each in judged if not each.truth]
    good = [each.verdict.outcome for each in judged if each.is_good]
    bad = [each.verdict.outcome for each in judged if not each.is_good]
    return FrameRates(
        clear_passed=Rate.counting(clear.count("pass"), len(clear)),
        defective_caught=Rate.counting(len(bad) - bad.count("pass"), len(bad)),
        escapes=Rate.counting(bad.count("pass"), len(bad)),
        false_rejects=Rate.counting(len(good) - good.count("pass"), len(good)),
        unsure=Rate.counting((good + bad).count("unsure"), len(judged)),
    )


def _auroc(judged: Sequence[JudgedBoard]) -> float | None:
    """How often a bad frame scores above a good one; a tie counts half."""
    scores = np.array([math.inf if each.verdict.outcome == "error" else each.verdict.score for each in judged])
    is_good = np.array([each.is_good for each in judged])
    good, bad = np.sort(scores[is_good]), scores[~is_good]
    if not len(good) or not len(bad):
        return None
    return float((good.searchsorted(bad, "left") + good.searchsorted(bad, "right")).mean() / (2 * len(good)))


def _gravity(board: JudgedBoard) -> tuple[float, ...]:
    score = board.verdict.score
    return board.is_missorted, board.missed + board.false_findings, board.misnamed, score if board.is_good else -score
