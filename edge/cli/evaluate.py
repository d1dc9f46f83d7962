"""`edge evaluate`."""

import click

from edge.cli.printing import fail_if, print_json, say
from edge.cli.tune import incoming_option

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object.")
report_option = click.option(
    "--report", type=click.Path(dir_okay=False), help="Also write a web page, with plots, stages and mistakes."
)


@click.command()
@click.argument("recipe")
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@incoming_option
@json_option
@report_option
def evaluate(recipe: str, data: str, incoming: float | None, as_json: bool, report: str | None) -> None:
    """Score a recipe on labelled pictures that it has not seen."""
    from edge.cli.terminal import print_tables, progress_shown
    from edge.inspection.inspector import load_recipe
    from edge.learn.dataset import read_classes
    from edge.learn.destination import require_writable
    from edge.learn.evaluate import evaluate_classifier
    from edge.learn.report.classify import evaluation_report
    from edge.learn.report.page import write_page
    from edge.learn.summary import evaluation_tables

    if report:
        require_writable(report)
    inspector, examples = load_recipe(recipe), read_classes(data)
    with progress_shown() as progress:
        evaluation = evaluate_classifier(inspector, examples, progress, incoming)
    if as_json:
        print_json(evaluation)
    else:
        print_tables(evaluation_tables(evaluation))
    if report:
        blocks = evaluation_report(evaluation, inspector.recipe.model.method, examples)
        write_page(report, f"{inspector.name} on {data}", blocks)
        say(f"Wrote {report}", err=True)
    fail_if(evaluation.errors)
