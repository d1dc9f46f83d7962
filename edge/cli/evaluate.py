"""`edge evaluate`."""

from functools import partial

import click

from edge.cli.inspect import config_option
from edge.cli.printing import fail_if, print_json, say
from edge.cli.tune import incoming_option

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object.")
report_option = click.option(
    "--report", type=click.Path(dir_okay=False), help="Also write a web page, with plots, stages and mistakes."
)


@click.command()
@click.argument("recipe")
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@config_option
@incoming_option
@json_option
@report_option
def evaluate(
    recipe: str, data: str, config: str | None, incoming: float | None, as_json: bool, report: str | None
) -> None:
    """Score a recipe on pictures that it has not seen: in class folders, or with their defects marked."""
    from edge.cli.terminal import print_tables, progress_shown
    from edge.config import load_config
    from edge.inspection.classify import Classify
    from edge.inspection.inspector import load_recipe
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
    if isinstance(model, Classify):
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
