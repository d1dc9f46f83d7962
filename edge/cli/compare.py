"""`edge compare`."""

from functools import partial
from typing import Any

import click

from edge.cli.evaluate import json_option, report_option
from edge.cli.method_options import method_options
from edge.cli.printing import fail_if, print_json, say
from edge.cli.spectra_options import (
    holds_spectra,
    label_options,
    labelled_spectra,
    refuse_other_options,
    refuse_overwriting,
)
from edge.cli.tune import PERCENT

_DATA = click.Path(exists=True)


@click.command()
@click.argument("data", type=_DATA)
@click.option("--method", "methods", multiple=True, metavar="NAME,...", help="By default, all of `edge methods`.")
@method_options
@click.option(
    "--sweep", metavar="KEY=A,B,...", help="Try each value of one setting, like knn.k=1,3,5 or segment=none,belt."
)
@click.option("--folds", type=click.IntRange(2, 1000), help="Cross-validate in so many folds.  [default: 5]")
@click.option("--holdout", type=PERCENT, help="Or test on this share: 40 is a 60/40 split.")
@click.option("--shots", type=click.IntRange(2), help="Or teach with so many parts a class.")
@click.option("--test", type=_DATA, help="Test on this folder or table, and teach with DATA.")
@click.option("--repeats", type=click.IntRange(1, 100), help="Draw the split so many times.  [default: 1; shots: 10]")
@click.option("--turned", is_flag=True, help="Also test with the pictures turned by 45, 90, 120 and 180 degrees.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="Decides the splits.")
@label_options
@json_option
@report_option
def compare(
    data: str,
    methods: tuple[str, ...],
    segment: str | None,
    features: tuple[str, ...],
    classifier: str | None,
    settings: tuple[str, ...],
    sweep: str | None,
    folds: int | None,
    holdout: float | None,
    shots: int | None,
    test: str | None,
    repeats: int | None,
    turned: bool,
    seed: int,
    as_json: bool,
    report: str | None,
    **labelling: Any,
) -> None:
    """Rank methods on the pictures or spectra in DATA: a folder for each class, or a table of spectra."""
    from edge.cli.terminal import print_tables, progress_shown
    from edge.learn.compare import Comparison, compare_methods
    from edge.learn.contenders import contenders
    from edge.learn.dataset import read_classes
    from edge.learn.destination import require_writable
    from edge.learn.protocols import PAPER_TURNS, Protocol
    from edge.learn.report.classify import comparison_report
    from edge.learn.report.page import write_page
    from edge.learn.summary import class_table, comparison_heading, confusion_table, ranking_table

    if sum(map(bool, (folds, holdout, shots or test))) > 1:
        raise click.UsageError("give one of --folds, --holdout, --shots and --test; only the last two go together")
    if repeats and test and not shots:
        raise click.UsageError("a test set is the same every time; leave --repeats out, or add --shots")
    protocol = Protocol(
        folds=None if holdout or shots or test else folds or 5,
        holdout=holdout,
        shots=shots,
        test_folder=bool(test),
        repeats=repeats,
        turned=PAPER_TURNS if turned else (),
        seed=seed,
    )
    names = [name.strip() for given in methods for name in given.split(",") if name.strip()]
    spectra = holds_spectra(data)
    refuse_other_options(f"{data} holds", spectra=spectra)
    if test and holds_spectra(test) != spectra:
        raise click.UsageError("of DATA and --test, one holds pictures and the other spectra; give two of a kind")
    if report:
        require_writable(report)
    comparison: Comparison
    if spectra:
        from edge.learn.report.spectra import spectra_comparison_report
        from edge.learn.spectra import summary
        from edge.learn.spectra.compare import compare_spectra
        from edge.learn.spectra.contenders import spectral_contenders

        refuse_overwriting(report, data, test, labelling["labels_table"])
        spectral = spectral_contenders(names, settings, sweep)
        labelled, held = labelled_spectra(data, labelling), labelled_spectra(test, labelling) if test else None
        with progress_shown() as progress:
            comparison, plotted = compare_spectra(labelled, spectral, protocol, held, labelling["group"], progress)
        heading, blocks = (
            summary.comparison_heading(comparison),
            partial(spectra_comparison_report, comparison, plotted),
        )
        tables = [
            summary.paper_table(comparison),
            *(summary.membership_table(each, each.name) for each in comparison.results),
        ]
    else:
        chosen = contenders(names, segment, features, classifier, settings, sweep)
        examples, tested = read_classes(data), read_classes(test) if test else []
        with progress_shown() as progress:
            compared = compare_methods(examples, chosen, protocol, tested, progress)
        comparison, tables = compared.comparison, []
        heading, blocks = comparison_heading(comparison), partial(comparison_report, compared, examples + tested)

    if as_json:
        print_json(comparison)
    elif comparison.results:
        say(heading)
        print_tables([ranking_table(comparison), *tables])
        best = comparison.results[0]
        say(f"Best: {best.name}")
        print_tables([class_table(best), confusion_table(best)])
    if report:
        write_page(report, f"Methods compared on {data}", blocks())
        say(f"Wrote {report}", err=True)
    fail_if(comparison.errors)
