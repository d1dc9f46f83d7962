"""`edge evaluate`."""

from functools import partial
from typing import Any

import click

from edge.cli.inspect import config_option
from edge.cli.printing import fail_if, print_json, say
from edge.cli.spectra_options import (
    holds_spectra,
    label_options,
    labelled_spectra,
    refuse_other_options,
    refuse_overwriting,
)
from edge.cli.tune import incoming_option

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object.")
report_option = click.option(
    "--report", type=click.Path(dir_okay=False), help="Also write a web page, with plots, stages and mistakes."
)


@click.command()
@click.argument("recipe")
@click.argument("data", type=click.Path(exists=True))
@label_options
@config_option
@incoming_option
@json_option
@report_option
def evaluate(
    recipe: str,
    data: str,
    config: str | None,
    incoming: float | None,
    as_json: bool,
    report: str | None,
    **labelling: Any,
) -> None:
    """Score a recipe on what it has not seen: class folders, pictures with their defects marked, or spectra."""
    from edge.cli.terminal import print_tables, progress_shown
    from edge.config import load_config
    from edge.inspection.classify import Classify
    from edge.inspection.inspector import load_recipe
    from edge.inspection.spectral import Spectral
    from edge.learn.boards import BoardEvaluation, evaluate_boards, read_boards
    from edge.learn.destination import require_writable
    from edge.learn.evaluate import Evaluation, evaluate_classifier, read_examples
    from edge.learn.report.boards import board_report
    from edge.learn.report.classify import evaluation_report
    from edge.learn.report.page import write_page
    from edge.learn.summary import board_tables, evaluation_tables

    if report:
        require_writable(report)
    inspector = load_recipe(recipe, None if config is None else load_config(config))
    model = inspector.recipe.model
    evaluation: Evaluation | BoardEvaluation
    spectra = isinstance(model, Spectral)
    refuse_other_options(f"{inspector.name} is a recipe for", spectra=spectra)
    if not spectra and holds_spectra(data):
        raise click.UsageError("RECIPE is for pictures, and DATA holds spectra; give pictures, or a recipe for spectra")
    if isinstance(model, Spectral):
        from edge.learn.report.spectra import spectra_evaluation_report
        from edge.learn.spectra.evaluate import evaluate_spectra
        from edge.learn.spectra.summary import membership_table

        refuse_overwriting(report, data, labelling["labels_table"])
        evaluation, tested = evaluate_spectra(inspector, labelled_spectra(data, labelling), incoming)
        tables = [*evaluation_tables(evaluation), membership_table(evaluation)]
        blocks = partial(spectra_evaluation_report, evaluation, tested)
    elif isinstance(model, Classify):
        examples = read_examples(data, model.classes)
        with progress_shown() as progress:
            evaluation = evaluate_classifier(inspector, examples, progress, incoming)
        tables, blocks = evaluation_tables(evaluation), partial(evaluation_report, evaluation, model.method, examples)
    else:
        boards = read_boards(data, inspector.recipe.task, partial(say, err=True))
        with progress_shown() as progress:
            evaluation = evaluate_boards(inspector, boards, progress, incoming)
        tables, blocks = board_tables(evaluation), partial(board_report, evaluation, model.draw, boards)
    if as_json:
        print_json(evaluation)
    else:
        print_tables(tables)
    if report:
        write_page(report, f"{inspector.name} on {data}", blocks())
        say(f"Wrote {report}", err=True)
    fail_if(evaluation.errors)
