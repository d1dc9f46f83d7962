"""`edge train`."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

import click

from edge.cli.inspect import split_option
from edge.cli.method_options import method_options
from edge.cli.printing import fail_if, say
from edge.cli.spectra_options import (
    holds_spectra,
    label_options,
    labelled_spectra,
    refuse_other_options,
    refuse_overwriting,
)
from edge.cli.tune import aim_of, aim_options, say_cost

if TYPE_CHECKING:
    from edge.learn.teach import Taught


@click.command()
@click.argument("data", type=click.Path(exists=True))
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="RECIPE", help="The file to write."
)
@click.option(
    "--task", type=click.Choice(["classify", "locate", "anomaly", "spectra"]), help="By default, told from DATA."
)
@click.option("--method", default="default", metavar="NAME", help="One of `edge methods`.")
@method_options
@click.option(
    "--pass",
    "passing",
    multiple=True,
    metavar="CLASS,...|all",
    help="Classes that pass, besides good and ok; for locate, defects to allow.",
)
@split_option
@label_options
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
    split: bool,
    purity: float | None,
    lose: float | None,
    incoming: float | None,
    **labelling: Any,
) -> None:
    """Teach a recipe from the pictures or spectra in DATA.

    DATA has a folder for each class (classify), pictures with masks or boxes (locate), or good parts alone (anomaly).
    Or it is a table with a spectrum a row, or has a folder of spectrum files for each class (spectra).
    """
    from edge.cli.terminal import progress_shown
    from edge.inspection.methods import configured
    from edge.learn.annotations import read_marked
    from edge.learn.anomaly import teach_anomaly
    from edge.learn.dataset import Example, read_classes, read_good, task_of
    from edge.learn.destination import require_writable
    from edge.learn.handfuls import split_examples, write_crops
    from edge.learn.locate import teach_locator
    from edge.learn.teach import teach_classifier

    aim, spectra = aim_of(purity, lose, incoming), task == "spectra" or holds_spectra(data)
    if spectra and task not in (None, "spectra"):
        raise click.UsageError(f"the task {task} is for pictures, and DATA holds spectra; leave --task out")
    refuse_other_options(f"{data} holds", spectra=spectra)
    require_writable(output)
    if spectra:
        from edge.learn.spectra.teach import spectral_method, teach_spectra

        spectral = spectral_method(method, settings)
        refuse_overwriting(output, data, labelling["labels_table"])
        labelled = labelled_spectra(data, labelling, err=False)
        classes = set(labelled.labels)
        say(f"Task: spectra, {len(labelled.labels)} in {len(classes)} classes; method: {spectral.name}")
        with progress_shown() as progress:
            taught = teach_spectra(labelled, _names(passing, classes), spectral, progress, aim)
        _finish(taught, output, incoming, [])
        return
    chosen = configured(method, segment, features, classifier, settings)
    task = task or task_of(data)
    if task != "classify" and chosen != configured():
        raise click.UsageError(f"methods and their settings are for the task classify, and this is {task}")
    if task == "anomaly" and passing:
        raise click.UsageError("--pass names classes, and the task anomaly has none; put each class in its own folder")
    if task == "locate" and split:
        raise click.UsageError("--split is for the tasks classify and anomaly, and this is locate; leave it out")
    unreadable: list[str] = []

    def parts_of(photos: list[Example]) -> list[Example]:
        if not split:
            return photos
        found = split_examples(photos, progress)
        for line in (*found.summary(), f"Wrote {write_crops(found, output)}; check that each crop shows one part"):
            say(line)
        found.require({photo.label for photo in photos})
        unreadable.extend(found.unreadable)
        return found.examples

    with progress_shown() as progress:
        if task == "classify":
            examples = read_classes(data)
            classes = {example.label for example in examples}
            say(f"Task: classify, {len(examples)} pictures in {len(classes)} class folders; method: {chosen.name}")
            taught = teach_classifier(parts_of(examples), _names(passing, classes), chosen, progress, aim)
        elif task == "locate":
            marked = read_marked(data, say)
            say(f"Task: locate, {len(marked.frames)} frames with marks")
            taught = teach_locator(marked, _names(passing, marked.classes), progress, aim)
        else:
            pictures = read_good(data)
            say(f"Task: anomaly, {len(pictures)} pictures")
            parts = parts_of([Example(picture, "good") for picture in pictures])
            taught = teach_anomaly([part.picture for part in parts], progress, aim)
    _finish(taught, output, incoming, unreadable)


def _finish(taught: "Taught", output: str, incoming: float | None, unreadable: list[str]) -> None:
    from edge.inspection.recipe import save_recipe

    recipe = taught.recipe.expecting(incoming)
    save_recipe(recipe, output)

    for line in taught.summary:
        say(line)
    say_cost(recipe)
    for advice in taught.advice:
        say(f"Warning: {advice}")
    say(f"Wrote {output}")
    fail_if(unreadable + taught.unreadable)


def _names(given: Iterable[str], classes: Collection[str]) -> list[str]:
    # A class may have a comma in its name.
    return [name for text in given for name in ([text] if text in classes else text.split(",")) if name.strip()]
