"""The results for spectra as tables of text."""

from edge.learn.metrics import percent
from edge.learn.spectra.compare import SpectraComparison, SpectraResult
from edge.learn.spectra.evaluate import SpectraEvaluation
from edge.learn.spectra.membership import Tally
from edge.learn.summary import TextTable

STRICT = "Strict accuracy counts a spectrum in no class or in several as wrong; label accuracy goes by its best class."
_COLUMNS = ("tested", "in one", "in several", "in none", "in its own", "strict accuracy", "precision", "label accuracy")


def comparison_heading(comparison: SpectraComparison) -> str:
    specimens = comparison.pictures - comparison.copies
    grouped = f" of {specimens} specimens, which are never split" if comparison.copies else ""
    return f"{comparison.pictures} spectra{grouped}; {comparison.protocol.in_words('spectra', 'test set')}"


def paper_table(comparison: SpectraComparison) -> TextTable:
    """The SIMCA paper's table, with a line for each method."""
    rows = [[each.name, *_cells(each.membership.overall, each.accuracy)] for each in comparison.results]
    return TextTable(["method", *_COLUMNS], rows)


def membership_table(scores: SpectraResult | SpectraEvaluation, title: str = "class") -> TextTable:
    rows = [
        [name, *_cells(tally, scores.per_class[name].recall.share)]
        for name, tally in scores.membership.per_class.items()
    ]
    return TextTable([title, *_COLUMNS], [*rows, ["all classes", *_cells(scores.membership.overall, scores.accuracy)]])


def _cells(tally: Tally, label_accuracy: float | None) -> list[object]:
    shares = (tally.accepted.share, tally.strict_accuracy.share, tally.precision.share, label_accuracy)
    return [tally.accepted.of, tally.in_one, tally.in_several, tally.in_none, *map(percent, shares)]
