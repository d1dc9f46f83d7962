"""`edge evaluate`."""

import click

from edge.cli.printing import fail_if, print_json


@click.command()
@click.argument("recipe")
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
def evaluate(recipe: str, data: str, as_json: bool) -> None:
    """Score a recipe on labelled pictures that it has not seen."""
    from edge.cli.terminal import print_tables, progress_shown
    from edge.inspection.inspector import load_recipe
    from edge.learn.dataset import read_classes
    from edge.learn.evaluate import evaluate_classifier
    from edge.learn.summary import evaluation_tables

    with progress_shown() as progress:
        evaluation = evaluate_classifier(load_recipe(recipe), read_classes(data), progress)
    if as_json:
        print_json(evaluation)
    else:
        print_tables(evaluation_tables(evaluation))
    fail_if(evaluation.errors)
