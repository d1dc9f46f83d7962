"""`edge train`."""

import click

from edge.cli.method_options import method_options
from edge.cli.printing import fail_if, say
from edge.cli.tune import aim_of, aim_options, say_cost

_BACKGROUNDS = {
    "yes": "Background: a belt, so only the part on it is judged (for close-ups, --set belt.present=no)",
    "no": "Background: none, so the pictures are judged whole, as close-ups (for a belt, --set belt.present=yes)",
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="RECIPE", help="The file to write."
)
@click.option("--task", type=click.Choice(["classify"]), help="By default, told from the folder.")
@click.option("--method", default="default", metavar="NAME", help="One of `edge methods`.")
@method_options
@click.option(
    "--pass", "passing", multiple=True, metavar="CLASS,...|all", help="Classes that pass, besides good and ok."
)
@aim_options
def train(
    data: str,
    output: str,
    task: str | None,
    method: str,
    segment: str | None,
    features: tuple[str, ...],
    classifier: str | None,
    settings: tuple[str, ...],
    passing: tuple[str, ...],
    purity: float | None,
    lose: float | None,
    incoming: float | None,
) -> None:
    """Teach a recipe from the pictures in DATA, which has a folder for each class."""
    from edge.cli.terminal import progress_shown
    from edge.inspection.methods import configured
    from edge.inspection.recipe import save_recipe
    from edge.learn.dataset import read_classes
    from edge.learn.destination import require_writable
    from edge.learn.teach import FOLDS, teach_classifier
    from edge.vision.segmenters.belt import Belt

    chosen = configured(method, segment, features, classifier, settings)
    aim = aim_of(purity, lose, incoming)
    require_writable(output)
    examples = read_classes(data)
    classes = sorted({example.label for example in examples})
    say(f"Task: classify, {len(examples)} pictures in {len(classes)} class folders; method: {chosen.name}")
    # A class may have a comma in its name.
    named = [name for given in passing for name in ([given] if given in classes else given.split(",")) if name.strip()]
    with progress_shown() as progress:
        taught = teach_classifier(examples, named, chosen, progress, aim)
    recipe = taught.recipe.expecting(incoming)
    save_recipe(recipe, output)

    passes, segmenter = recipe.passing, recipe.model.method.segment
    if isinstance(segmenter, Belt):
        say(_BACKGROUNDS[segmenter.present])
    say(f"Balanced accuracy: {taught.balanced_accuracy:.1%} ({FOLDS}-fold cross-validation)")
    say(f"Pass: {', '.join(passes) or 'none, so every part is rejected; name the good classes with --pass'}")
    say(f"Reject: {', '.join(name for name in classes if name not in passes) or 'none'}")
    say_cost(recipe)
    for advice in taught.advice:
        say(f"Warning: {advice}")
    say(f"Wrote {output}")
    fail_if(taught.unreadable)
