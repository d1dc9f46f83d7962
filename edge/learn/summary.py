"""Results as tables of text, for the terminal and for reports alike."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.learn.evaluate import Evaluation
from edge.learn.metrics import LabelScores, percent


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def evaluation_tables(evaluation: Evaluation) -> list[TextTable]:
    rates = {
        "escapes (bad parts passed)": evaluation.escapes,
        "false rejects (good parts not passed)": evaluation.false_rejects,
        "unsure": evaluation.unsure,
    }
    overall: list[list[object]] = [
        ["balanced accuracy", percent(evaluation.balanced_accuracy, evaluation.balanced_accuracy_interval), ""],
        ["accuracy", percent(evaluation.accuracy, evaluation.accuracy_interval), ""],
        *([name, rate, f"{rate.count} of {rate.of}"] for name, rate in rates.items()),
    ]
    return [
        TextTable([f"{evaluation.pictures} pictures", "share (95% interval)", ""], overall),
        *label_tables(evaluation),
    ]


def label_tables(scores: LabelScores) -> list[TextTable]:
    per_class = [
        [name, each.recall.of, each.precision, each.recall, each.specificity, percent(each.f1)]
        for name, each in scores.per_class.items()
    ]
    columns = [*scores.classes, *(["no label"] if any(row[-1] for row in scores.confusion) else [])]
    confusion = [[name, *row[: len(columns)]] for name, row in zip(scores.classes, scores.confusion, strict=True)]
    return [
        TextTable(["class", "pictures", "precision", "recall", "specificity", "F1"], per_class),
        TextTable(["truth \\ label", *columns], confusion),
    ]
