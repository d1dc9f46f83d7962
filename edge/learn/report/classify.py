"""The reports of `evaluate` and `compare` for the task `classify`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from edge.inspection.method import Method
from edge.learn import summary
from edge.learn.compare import Compared
from edge.learn.dataset import Example
from edge.learn.evaluate import Evaluation
from edge.learn.report.page import Html, section, tag
from edge.learn.report.pictures import gallery, stages
from edge.learn.report.sections import evaluation_sections, label_tables, ranking_sections

# These bound a page to a few megabytes.
_MOST_MISTAKES, _MOST_MISTAKES_A_METHOD = 60, 12
_MOST_STAGED_CLASSES, _MOST_METHODS = 4, 20


def evaluation_report(evaluation: Evaluation, method: Method, examples: Sequence[Example]) -> list[Html]:
    staged = list({label: picture for picture, label in reversed(examples)}.items())[::-1][:_MOST_STAGED_CLASSES]
    mistakes = [(each.verdict.source, each.truth, each.verdict.label) for each in evaluation.mistakes]
    return [
        *evaluation_sections(evaluation),
        section(f"Stages of {method.name}", *(stages(method, picture, label) for label, picture in staged)),
        section("Mistakes", _mistakes(mistakes, examples, _MOST_MISTAKES)),
    ]


def comparison_report(compared: Compared, examples: Sequence[Example]) -> list[Html]:
    comparison = compared.comparison
    details = [
        tag(
            "details",
            tag("summary", result.name),
            *label_tables(result),
            tag("h3", "Stages"),
            stages(compared.adapted[result.name], *examples[0]),
            tag("h3", "Mistakes"),
            _mistakes(
                [(each.source, each.truth, each.label) for each in result.mistakes], examples, _MOST_MISTAKES_A_METHOD
            ),
            **({} if rank else {"open": ""}),
        )
        for rank, result in enumerate(comparison.results[:_MOST_METHODS])
    ]
    return [
        tag("p", summary.comparison_heading(comparison)),
        *ranking_sections(comparison),
        section("Each method", *details),
    ]


def _mistakes(mistakes: Iterable[tuple[str, str, str | None]], examples: Sequence[Example], most: int) -> Html:
    pictures = {picture.source: picture for picture, _ in examples}
    kinds = defaultdict(list)
    for source, truth, label in mistakes:
        kinds[truth, label].append((pictures[source], f"{truth} taken for {label}" if label else f"{truth}, no label"))
    return gallery(sorted(kinds.values(), key=len, reverse=True), most)
