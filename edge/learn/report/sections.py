"""The sections that every task's report has."""

from collections.abc import Sequence

from edge.learn import summary
from edge.learn.report.page import Html, row, section, table, tag
from edge.learn.report.plots import line_plot
from edge.models.tradeoff import Point

_MOST_ERRORS = 20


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
