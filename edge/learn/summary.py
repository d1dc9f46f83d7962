"""Results as tables of text, for the terminal and for reports alike."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.learn.boards import BoardEvaluation, LocateEvaluation
from edge.learn.compare import Comparison
from edge.learn.evaluate import Evaluation
from edge.learn.metrics import LabelScores, Rate, percent
from edge.models.tradeoff import Point


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def evaluation_tables(evaluation: Evaluation) -> list[TextTable]:
    tables = [overall_table(evaluation), class_table(evaluation), confusion_table(evaluation)]
    if evaluation.curve:
        tables.append(curve_table(evaluation.curve, evaluation.threshold, evaluation.incoming))
    return [*tables, calibration_table(evaluation)]


def overall_table(evaluation: Evaluation) -> TextTable:
    rates = {
        "escapes (bad parts passed)": evaluation.escapes,
        "false rejects (good parts not passed)": evaluation.false_rejects,
        "unsure": evaluation.unsure,
    }
    overall: list[list[object]] = [
        ["balanced accuracy", percent(evaluation.balanced_accuracy, evaluation.balanced_accuracy_interval), ""],
        ["accuracy", percent(evaluation.accuracy, evaluation.accuracy_interval), ""],
        *_rate_rows(rates),
    ]
    return TextTable([f"{evaluation.pictures} {evaluation.parts}", "share (95% interval)", ""], overall)


def board_tables(evaluation: BoardEvaluation) -> list[TextTable]:
    curve = [curve_table(evaluation.curve, evaluation.threshold, evaluation.incoming)] if evaluation.curve else []
    return [*board_score_tables(evaluation), *curve]


def board_score_tables(evaluation: BoardEvaluation) -> list[TextTable]:
    frames = evaluation.frames
    rates = {
        "clear passed": frames.clear_passed,
        "defective caught": frames.defective_caught,
        "escapes (bad parts passed)": frames.escapes,
        "false rejects (good parts not passed)": frames.false_rejects,
        "unsure": frames.unsure,
    }
    rows: list[list[object]] = [*_rate_rows(rates), ["AUROC of the score", _decimal(evaluation.auroc), ""]]
    overall = TextTable([f"{evaluation.pictures} pictures", "share (95% interval)", ""], rows)
    return [overall, *_defect_tables(evaluation)] if isinstance(evaluation, LocateEvaluation) else [overall]


def _defect_tables(evaluation: LocateEvaluation) -> list[TextTable]:
    overall: list[list[object]] = [
        ["F1", _decimal(evaluation.f1), ""],
        ["named F1", _decimal(evaluation.named_f1), ""],
        *_rate_rows({"precision": evaluation.precision, "recall": evaluation.recall}),
    ]
    per_class = [
        [name, each.found.of, each.found, each.precision, each.recall, _decimal(each.f1)]
        for name, each in evaluation.per_class.items()
    ]
    return [
        TextTable([f"{evaluation.recall.of} defects", "share (95% interval)", ""], overall),
        TextTable(["class", "defects", "found", "named precision", "named recall", "named F1"], per_class),
    ]


def _rate_rows(rates: dict[str, Rate]) -> list[list[object]]:
    return [[name, rate, f"{rate.count} of {rate.of}"] for name, rate in rates.items()]


def _decimal(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:.3f}"


def class_table(scores: LabelScores) -> TextTable:
    per_class = [
        [name, each.recall.of, each.precision, each.recall, each.specificity, percent(each.f1)]
        for name, each in scores.per_class.items()
    ]
    return TextTable(["class", "tested", "precision", "recall", "specificity", "F1"], per_class)


def confusion_table(scores: LabelScores) -> TextTable:
    columns = [*scores.classes, *(["no label"] if any(row[-1] for row in scores.confusion) else [])]
    confusion = [[name, *row[: len(columns)]] for name, row in zip(scores.classes, scores.confusion, strict=True)]
    return TextTable(["truth \\ label", *columns], confusion)


def curve_table(curve: Sequence[Point], threshold: float, incoming: float | None) -> TextTable:
    rows = [
        [
            f"{point.threshold:.4g}" + (" (set)" if point.threshold == threshold else ""),
            *map(percent, (point.escapes, point.false_rejects, point.purity)),
        ]
        for point in curve
    ]
    return TextTable(["threshold", "escapes", "false rejects", f"purity if {percent(incoming)} come in bad"], rows)


def calibration_table(evaluation: Evaluation) -> TextTable:
    calibration = evaluation.calibration
    rows: list[list[object]] = [
        [f"{band.limits[0]:.0%} to {band.limits[1]:.0%}", band.right.of, percent(band.confidence), band.right]
        for band in calibration.bands
    ]
    rows.append(["calibration error", "", "", percent(calibration.error)])
    return TextTable(["confidence", evaluation.parts, "claimed", "right"], rows)


def ranking_table(comparison: Comparison) -> TextTable:
    rows = [
        [
            result.name,
            percent(result.balanced_accuracy, result.balanced_accuracy_interval),
            "-" if result.spread is None else f"{100 * result.spread:.1f}",
            f"{result.ms_per_part:.2f}",
            *map(percent, result.turned.values()),
        ]
        for result in comparison.results
    ]
    turned = [f"turned {degrees}" for degrees in comparison.protocol.turned]
    return TextTable(["method", "balanced accuracy", "spread", "ms a part", *turned], rows)


def comparison_heading(comparison: Comparison) -> str:
    copies = f" ({comparison.copies} are copies, never split from their originals)" if comparison.copies else ""
    return f"{comparison.pictures} pictures{copies}; {comparison.protocol}"
