"""The reports of `evaluate` and `compare` for spectra."""

from collections.abc import Sequence

from edge.learn.report.page import Html, section, table, tag
from edge.learn.report.sections import evaluation_sections, label_tables, ranking_sections
from edge.learn.report.spectrum_plots import coomans_plots, spectrum_plots
from edge.learn.spectra import summary
from edge.learn.spectra.compare import SpectraComparison
from edge.learn.spectra.evaluate import SpectraEvaluation, Tested
from edge.learn.summary import TextTable

_MOST_MISTAKES, _MOST_METHODS = 30, 6


def spectra_evaluation_report(evaluation: SpectraEvaluation, tested: Tested) -> list[Html]:
    return [
        *evaluation_sections(evaluation),
        section("Which classes accept them", tag("p", summary.STRICT), table(summary.membership_table(evaluation))),
        section("Spectra and scores", *spectrum_plots(tested)),
        section("Coomans' plot", *coomans_plots(tested)),
        section(
            "Mistakes",
            *_mistakes([(each.verdict.source, each.truth, each.verdict.label) for each in evaluation.mistakes]),
        ),
    ]


def spectra_comparison_report(comparison: SpectraComparison, tested: dict[str, Tested]) -> list[Html]:
    details = [
        tag(
            "details",
            tag("summary", result.name),
            table(summary.membership_table(result)),
            tag("h3", "Spectra and scores"),
            *spectrum_plots(tested[result.name]),
            tag("h3", "Coomans' plot"),
            *coomans_plots(tested[result.name]),
            tag("h3", "Labels"),
            *label_tables(result),
            tag("h3", "Mistakes"),
            *_mistakes([(each.source, each.truth, each.label) for each in result.mistakes]),
            **({} if rank else {"open": ""}),
        )
        for rank, result in enumerate(comparison.results[:_MOST_METHODS])
    ]
    return [
        tag("p", summary.comparison_heading(comparison)),
        *ranking_sections(comparison),
        section("Which classes accept them", tag("p", summary.STRICT), table(summary.paper_table(comparison))),
        section("Each method" if len(details) == len(comparison.results) else "The best methods", *details),
    ]


def _mistakes(mistakes: Sequence[tuple[str, str, str | None]]) -> list[Html]:
    if not mistakes:
        return [tag("p", "None.")]
    # Evenly spaced, since a table is often sorted by class.
    shown = mistakes[:: -(-len(mistakes) // _MOST_MISTAKES)]
    rows = [[source, truth, label or "no label"] for source, truth, label in shown]
    return [
        tag("p", f"{len(shown)} of {len(mistakes)}; --json lists all."),
        table(TextTable(["spectrum", "truth", "label"], rows)),
    ]
