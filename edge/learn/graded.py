"""Scoring whole parts under grading rules, which then also say which of the marked parts are good."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import structs

from edge.config.grading import REJECT, name_key
from edge.inspection.inspector import Inspector
from edge.inspection.locate import Locate
from edge.inspection.rules import Measured
from edge.learn.boards import Board, BoardEvaluation, JudgedBoard, TrueDefect, evaluate_boards
from edge.learn.progress import Progress, silent
from edge.messages import Defect, Verdict
from edge.picture import Picture


class _Answering(Inspector):
    """Stands in for an inspector, with verdicts from a function."""

    def __init__(self, inspector: Inspector, answer: Callable[[Picture], Verdict]) -> None:
        super().__init__(inspector.recipe, inspector.name)
        self._answer = answer

    def inspect_part(self, part: Picture, graded: bool = True) -> Verdict:
        return self._answer(part)


def evaluate_graded(
    inspector: Inspector, boards: Sequence[Board], progress: Progress = silent, incoming: float | None = None
) -> BoardEvaluation:
    """As `evaluate_boards`, but a part is good if the rules pass its marked defects."""
    if inspector.grading is None:
        return evaluate_boards(inspector, boards, progress, incoming)
    verdict_on = cache(inspector.inspect_part)
    by_marks = evaluate_boards(_Answering(inspector, verdict_on), boards, progress, incoming)

    goods = [_true_grade(inspector, board, verdict_on(board.picture)) != REJECT for board in boards]
    sorted_boards = [
        Board(board.picture, [] if good else [TrueDefect(REJECT, None)])
        for board, good in zip(boards, goods, strict=True)
    ]
    by_rules = evaluate_boards(
        _Answering(inspector, _for_the_curve(inspector, verdict_on)), sorted_boards, silent, incoming
    )

    known = {id(each.verdict): each for each in by_marks.mistakes}
    judged = []
    for (picture, truth), good in zip(boards, goods, strict=True):
        each = known.get(id(verdict_on(picture))) or JudgedBoard(truth, verdict_on(picture), good)
        judged.append(structs.replace(each, is_good=good))
    mistakes = [each for each in judged if any(_faults(each))]
    return structs.replace(
        by_marks,
        frames=structs.replace(
            by_marks.frames, escapes=by_rules.frames.escapes, false_rejects=by_rules.frames.false_rejects
        ),
        auroc=by_rules.auroc,
        incoming=by_rules.incoming,
        curve=by_rules.curve,
        mistakes=sorted(mistakes, key=_faults, reverse=True),
    )


def _true_grade(inspector: Inspector, board: Board, verdict: Verdict) -> str:
    """Marks do not outline the part, so its ends and edges are those that were found."""
    assert inspector.grading is not None
    picture, labels = board.picture, {name_key(label): label for label in inspector.grading.labels}
    if verdict.outcome == "error" and board.defects:
        return REJECT
    measured = []
    for defect in board.defects:
        label = "anomaly" if inspector.recipe.task == "anomaly" else labels.get(name_key(defect.label))
        if label is None or defect.box is None:
            return REJECT
        part, marked = verdict.box or picture.box, Defect(label=label, confidence=1, box=defect.box)
        measured.append(Measured.of(marked, part, picture.mm_per_pixel or 0, inspector.runs_down(picture, part)))
    return inspector.grading.ruling(measured).grade


def _for_the_curve(inspector: Inspector, verdict_on: Callable[[Picture], Verdict]) -> Callable[[Picture], Verdict]:
    """A part that passes is scored by the stricter threshold at which fainter findings would reject it."""
    strictest = Inspector(inspector.recipe.with_threshold(0), grading=inspector.rules)

    def answer(picture: Picture) -> Verdict:
        verdict = verdict_on(picture)
        if verdict.outcome == "pass" and isinstance(inspector.recipe.model, Locate):
            return structs.replace(verdict, score=strictest.inspect_part(picture).score)
        return verdict

    return answer


def _faults(board: JudgedBoard) -> tuple[int, ...]:
    return board.is_missorted, board.missed + board.false_findings, board.misnamed
