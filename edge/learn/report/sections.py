"""The sections that the reports of several tasks have."""

from collections.abc import Sequence

from edge.learn import summary
from edge.learn.compare import Comparison
from edge.learn.evaluate import Evaluation
from edge.learn.metrics import LabelScores
from edge.learn.report.page import Html, row, section, table, tag
from edge.learn.report.plots import bar_plot, line_plot
from edge.models.tradeoff import Point

_MOST_ERRORS = 20


def evaluation_sections(evaluation: Evaluation) -> list[Html]:
    bands = [(band.confidence, band.right.share or 0) for band in evaluation.calibration.bands]
    reliability = line_plot(bands, "confidence claimed", "labels that are right", diagonal=True)
    return [
        table(summary.overall_table(evaluation)),
        *error_sections(evaluation.errors),
        section("Classes", *label_tables(evaluation)),
        *([curve_section(evaluation.curve, evaluation.threshold, evaluation.incoming)] if evaluation.curve else []),
        section("Confidence", row([reliability, table(summary.calibration_table(evaluation))])),
    ]


def ranking_sections(comparison: Comparison) -> list[Html]:
    bars = [(each.name, each.balanced_accuracy, each.balanced_accuracy_interval) for each in comparison.results]
    return [
        bar_plot(bars, "balanced accuracy, with its 95% interval"),
        table(summary.ranking_table(comparison)),
        *error_sections(comparison.errors),
    ]


def label_tables(scores: LabelScores) -> list[Html]:
    return [table(summary.class_table(scores)), table(summary.confusion_table(scores), shaded=True)]


def curve_section(curve: Sequence[Point], threshold: float, incoming: float | None) -> Html:
    places = {point.threshold: (point.false_rejects, point.escapes) for point in curve if point.escapes is not None}
    titles = ("false rejects (the ring is the recipe's setting)", "escapes")
    plots = [line_plot(list(places.values()), *titles, marked=places[threshold])] if places else []
    return section(
        "Escapes against false rejects", row([*plots, table(summary.curve_table(curve, threshold, incoming))])
    )


def error_sections(errors: Sequence[str]) -> list[Html]:
    items = [tag("li", error) for error in errors[:_MOST_ERRORS]]
    return [section(f"Errors ({len(errors)})", tag("ul", *items))] if errors else []
