"""From labelled pictures to a `classify` recipe."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.errors import EdgeError, WrongCallError
from edge.inspection.classify import Classify
from edge.inspection.method import Method
from edge.inspection.methods import METHODS
from edge.inspection.recipe import Recipe, TaughtOn
from edge.inspection.samples import Samples
from edge.learn.advice import advice
from edge.learn.calibration import held_out_scores, sharpness_for
from edge.learn.dataset import Example, class_key
from edge.learn.progress import Progress, silent, worked
from edge.learn.table import Table, tabulate
from edge.learn.tuning import NOTHING_PASSES, tuned
from edge.models.base import softmax
from edge.models.likeness import Likeness
from edge.models.tradeoff import Aim, Tradeoff
from edge.vision.quality import blank_below
from edge.vision.segmenters.belt import Belt

FOLDS = 5
MAX_CLASSES = 500
_LEAST_PICTURES = 3
# The shares of ordinary parts that are `unsure`. A passing class is held tighter: it alone lets a stranger through.
_DOUBTED_PASSING, _DOUBTED_FAILING = 0.02, 0.005
_BACKGROUNDS = {
    "yes": "Background: a belt, so only the part on it is judged (for close-ups, --set belt.present=no)",
    "no": "Background: none, so the pictures are judged whole, as close-ups (for a belt, --set belt.present=yes)",
}


@dataclass(frozen=True)
class Taught:
    recipe: Recipe
    unreadable: list[str]  # an error for each picture that was left out
    advice: list[str]  # what in the pictures will hurt
    summary: list[str]  # what was chosen, and how well it did on pictures that were held out


def teach_classifier(
    examples: Sequence[Example],
    passing: Sequence[str] = (),
    method: Method = METHODS["default"],
    progress: Progress = silent,
    aim: Aim | None = None,
) -> Taught:
    """`passing` names the classes that pass besides `good` and `ok`, or is `["all"]`."""
    names = Counter(example.label for example in examples)
    _require_enough(names, "pictures")
    passes = passes_for(names, passing, aim)
    table = tabulate(examples, method, progress)
    rows = table.rows
    counts = table.different_pictures()
    _require_enough({name: counts.get(name, 0) for name in names}, "readable, different pictures")

    originals = rows[rows.original]
    classifier = table.method.classifier.tuned(rows)
    scores = held_out_scores(classifier, rows, FOLDS, progress)
    accuracy = float(np.average(scores.argmax(axis=1) == originals.labels, weights=originals.balancing_weights()))
    classifier = classifier.fitted(rows)
    pictures = [example.picture for example in table.examples]
    model = Classify(
        method=structs.replace(table.method, classifier=classifier),
        classes=table.classes,
        passing=passes,
        sharpness=sharpness_for(scores, originals),
        likenesses=_likenesses(table, passes, progress),
        blank_below=blank_below(table.contrasts),
        samples=Samples.of(pictures, originals.labels, originals.vectors, classifier),
    )
    taught_on = TaughtOn.now(Counter(example.label for example in table.examples), {"balanced_accuracy": accuracy})
    probabilities = softmax(scores * model.sharpness)
    recognised = np.array([classifier.recognises(each) for each in scores])
    recipe = Recipe(model=model, taught_on=taught_on, tradeoff=_tradeoff(table, probabilities, recognised, passes))
    summary = [
        *([_BACKGROUNDS[segmenter.present]] if isinstance(segmenter := table.method.segment, Belt) else []),
        f"Balanced accuracy: {accuracy:.1%} ({FOLDS}-fold cross-validation)",
        *who_passes(table.classes, passes),
    ]
    return Taught(tuned(recipe, aim) if aim else recipe, table.unreadable, advice(table, probabilities), summary)


def who_passes(classes: Sequence[str], passing: Sequence[str]) -> list[str]:
    return [
        f"Pass: {', '.join(passing) or 'none, so every part is rejected; name the good classes with --pass'}",
        f"Reject: {', '.join(name for name in classes if name not in passing) or 'none'}",
    ]


def passes_for(classes: Collection[str], named: Sequence[str], aim: Aim | None) -> tuple[str, ...]:
    """The passing classes. An aim that they leave no way to meet is refused."""
    passes = passing_classes(classes, named)
    if aim and not passes:
        raise WrongCallError(NOTHING_PASSES)
    if aim and aim.purity and len(passes) == len(classes):
        raise WrongCallError("--purity needs bad parts to judge by, and every class passes; use --lose")
    return passes


def passing_classes(classes: Collection[str], named: Sequence[str]) -> tuple[str, ...]:
    keys = {class_key(name) for name in classes}
    wanted = {class_key(name) for name in named}
    if wanted == {"all"} and "all" not in keys:
        wanted = keys
    if unknown := [name for name in named if class_key(name) in wanted - keys]:
        raise WrongCallError(
            f"--pass names {unknown[0]!r}, which is no class; choose from {', '.join(sorted(classes))}"
        )
    return tuple(sorted(name for name in classes if class_key(name) in wanted | {"good", "ok"}))


def require_classes(classes: Collection[str]) -> None:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise EdgeError(f"there are {len(classes)} class folders with pictures; give 2 to {MAX_CLASSES}")


def _require_enough(counts: dict[str, int], what: str) -> None:
    require_classes(counts)
    for name, count in counts.items():
        if count < _LEAST_PICTURES:
            raise EdgeError(f"class {name} has too few {what} ({count}); give {_LEAST_PICTURES} at least, better 20")


def _tradeoff(table: Table, probabilities: Array, recognised: Array, passing: Sequence[str]) -> Tradeoff | None:
    if not passing:
        return None
    failing = np.array([name not in passing for name in table.classes])
    scores = np.where(recognised, np.minimum(probabilities @ failing, 1), np.inf)
    bad = failing[table.rows.labels[: len(scores)]]
    # Copies would make the evidence look stronger than it is.
    _, different = np.unique(2 * table.rows.groups[: len(bad)] + bad, return_index=True)
    scores, bad = scores[different], bad[different]
    return Tradeoff.of(scores[~bad], scores[bad], unsure=_DOUBTED_PASSING)


def _likenesses(table: Table, passing: Sequence[str], progress: Progress) -> tuple[Likeness, ...]:
    def fit(index: int) -> Likeness:
        doubted = _DOUBTED_PASSING if table.classes[index] in passing else _DOUBTED_FAILING
        return Likeness.fit(table.rows[table.rows.labels == index], doubted)

    return tuple(worked(fit, range(len(table.classes)), "Learning what is usual", progress))
