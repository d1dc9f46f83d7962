"""`edge train`."""

import click

from edge.cli.printing import fail_if, say


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="RECIPE", help="The file to write."
)
@click.option("--task", type=click.Choice(["classify"]), help="By default, told from the folder.")
@click.option("--method", default="default", metavar="NAME", help="default, shape-glcm or raw-glcm.")
@click.option(
    "--pass", "passing", multiple=True, metavar="CLASS,...|all", help="Classes that pass, besides good and ok."
)
def train(data: str, output: str, task: str | None, method: str, passing: tuple[str, ...]) -> None:
    """Teach a recipe from the pictures in DATA, which has a folder for each class."""
    from edge.cli.terminal import progress_shown
    from edge.inspection.methods import named_method
    from edge.inspection.recipe import save_recipe
    from edge.learn.dataset import read_classes
    from edge.learn.teach import FOLDS, teach_classifier

    chosen = named_method(method)
    examples = read_classes(data)
    classes = sorted({example.label for example in examples})
    say(f"Task: classify, {len(examples)} pictures in {len(classes)} class folders; method: {chosen.name}")
    # A class may have a comma in its name.
    named = [name for given in passing for name in ([given] if given in classes else given.split(",")) if name.strip()]
    with progress_shown() as progress:
        taught = teach_classifier(examples, named, chosen, progress)
    save_recipe(taught.recipe, output)

    passes = taught.recipe.passing
    say(f"Balanced accuracy: {taught.balanced_accuracy:.1%} ({FOLDS}-fold cross-validation)")
    say(f"Pass: {', '.join(passes) or 'none, so every part is rejected; name the good classes with --pass'}")
    say(f"Reject: {', '.join(name for name in classes if name not in passes) or 'none'}")
    say(f"Wrote {output}")
    fail_if(taught.unreadable)
