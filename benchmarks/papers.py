"""The papers' methods on real pictures, as the tables of docs/papers.md: `python -m benchmarks.papers DATA`."""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table
from edge.inspection.methods import METHODS
from edge.learn.compare import compare_methods
from edge.learn.dataset import read_classes
from edge.learn.metrics import percent
from edge.learn.protocols import PAPER_TURNS, Protocol

DATA_SETS = ("wood-defects", "potato-leaves", "coffee-beans", "steel")
PAPERS = {name: method for name, method in METHODS.items() if name != "default"}


def results_of(methods, protocol, examples, test=()):
    comparison = compare_methods(examples, methods, protocol, test).comparison
    if comparison.errors:
        sys.exit("\n".join(comparison.errors))
    return {result.name: result for result in comparison.results}


def main(data):
    threadpool_limits(1)
    sets = {name: (read_classes(data / name / "train"), read_classes(data / name / "test")) for name in DATA_SETS}
    found = {name: results_of(PAPERS, Protocol(test_folder=True), *sets[name]) for name in DATA_SETS}
    print_table(
        ["method", *DATA_SETS],
        [
            [
                f"`{name}`",
                *(
                    percent(each[name].balanced_accuracy, each[name].balanced_accuracy_interval)
                    for each in found.values()
                ),
            ]
            for name in PAPERS
        ],
    )

    # The mahogany paper's second experiment: two blights, eleven leaves of each to teach.
    blights = [[example for example in part if example.label != "healthy"] for part in sets["potato-leaves"]]
    segmenters = {name: PAPERS[name] for name in ("shape-glcm", "shape-glcm-threshold")}
    few = results_of(segmenters, Protocol(shots=11, test_folder=True, turned=PAPER_TURNS), *blights)
    print_table(
        ["method", "mean", "worst draw", "best draw", *(f"turned {degrees}°" for degrees in PAPER_TURNS)],
        [
            [
                f"`{name}`",
                *map(
                    percent, (each.balanced_accuracy, min(each.per_split), max(each.per_split), *each.turned.values())
                ),
            ]
            for name, each in few.items()
        ],
    )

    beans = {name: found["coffee-beans"][name].per_class["good"] for name in ("histogram", "hsv")}
    print_table(
        ["method", "sensitivity", "specificity", "precision"],
        [[f"`{name}`", *map(str, (good.recall, good.specificity, good.precision))] for name, good in beans.items()],
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
