"""Scoring a `classify` recipe on labelled pictures, and verdicts against their true classes."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from edge.errors import EdgeError
from edge.files import printable
from edge.inspection.classify import Classify
from edge.inspection.inspector import Inspector
from edge.inspection.recipe import Recipe
from edge.learn.annotations import is_marked
from edge.learn.dataset import Example, folder_names, read_classes
from edge.learn.metrics import Calibration, LabelScores, Rate, calibration, confusion_matrix, label_scores
from edge.learn.names import class_key
from edge.learn.progress import Progress, silent, worked
from edge.messages import Verdict
from edge.models.tradeoff import Point, Tradeoff
from edge.picture import Picture


class Judged(Struct, frozen=True):
    truth: str
    verdict: Verdict


class Evaluation(LabelScores, kw_only=True):
    """Labels against the truth, and what the outcomes would do on a line."""

    passing: list[str]
    escapes: Rate  # bad parts that passed
    false_rejects: Rate  # good parts that did not
    unsure: Rate
    threshold: float
    incoming: float | None  # the share of bad parts that the curve's purity assumes
    curve: list[Point]  # empty without good parts
    calibration: Calibration
    errors: list[str]  # pictures that were not inspected; they count as wrong, and as not passed
    mistakes: list[Judged]


def read_examples(folder: str | Path, classes: Sequence[str]) -> list[Example]:
    if folder_names(folder).isdisjoint(map(class_key, classes)) and is_marked(folder):
        raise EdgeError(
            f"{printable(folder)}: has marked defects, but a classify recipe is scored on a folder for each class; "
            f"give folders named {', '.join(classes)}, or a locate or anomaly recipe"
        )
    return read_classes(folder)


def evaluate_classifier(
    inspector: Inspector, examples: Sequence[Example], progress: Progress = silent, incoming: float | None = None
) -> Evaluation:
    """A class that the recipe does not know counts as bad, and no label of it can be right."""
    model = inspector.recipe.model
    assert isinstance(model, Classify)
    truths = as_taught([example.label for example in examples], model.classes, inspector.name, "folders")
    pictures = [example.picture for example in examples]
    verdicts = worked(inspector.inspect_part, pictures, "Inspecting", progress)
    tradeoff = measured_tradeoff(inspector, pictures, verdicts, [truth in model.passing for truth in truths])
    return evaluation_of(inspector.recipe, model.classes, truths, verdicts, tradeoff, incoming)


def as_taught(labels: Sequence[str], classes: Sequence[str], recipe_name: str, origin: str) -> list[str]:
    """The labels as the recipe spells them. `origin` is what gave them."""
    known = {class_key(name): name for name in classes}
    spelled = {label: known.get(class_key(label), label) for label in set(labels)}
    if set(spelled.values()).isdisjoint(classes):
        raise EdgeError(
            f"the {origin} ({', '.join(sorted(spelled)[:8])}) name no class of {recipe_name}; "
            f"name them {', '.join(classes)}"
        )
    return [spelled[label] for label in labels]


def evaluation_of(
    recipe: Recipe,
    taught: Sequence[str],
    truths: Sequence[str],
    verdicts: Sequence[Verdict],
    tradeoff: Tradeoff | None,
    incoming: float | None,
    repeats: float = 1,
) -> Evaluation:
    """Of the verdicts on any kind of part, by a recipe with the classes `taught`; each part has `repeats` of them."""
    model = recipe.model
    judged = [Judged(*pair) for pair in zip(truths, verdicts, strict=True)]
    classes = [*taught, *sorted(set(truths) - set(taught))]
    good = [each.verdict.outcome for each in judged if each.truth in model.passing]
    bad = [each.verdict.outcome for each in judged if each.truth not in model.passing]
    incoming = tradeoff.incoming(incoming or recipe.aim.incoming) if tradeoff else None
    labelled = [each for each in judged if each.verdict.label is not None]
    return Evaluation(
        **structs.asdict(
            label_scores(classes, confusion_matrix(classes, truths, [each.label for each in verdicts]), repeats)
        ),
        passing=list(model.passing),
        escapes=Rate.counting(bad.count("pass"), len(bad), repeats),
        false_rejects=Rate.counting(len(good) - good.count("pass"), len(good), repeats),
        unsure=Rate.counting((good + bad).count("unsure"), len(judged), repeats),
        threshold=model.threshold,
        incoming=incoming,
        curve=tradeoff.curve(model.threshold, incoming) if tradeoff else [],
        calibration=calibration(
            np.array([each.verdict.confidence for each in labelled]),
            np.array([each.verdict.label == each.truth for each in labelled]),
        ),
        errors=[verdict.reason or "" for verdict in verdicts if verdict.outcome == "error"],
        mistakes=[each for each in judged if each.verdict.label != each.truth],
    )


def measured_tradeoff(
    inspector: Inspector, pictures: Sequence[Picture], verdicts: Sequence[Verdict], good: Sequence[bool]
) -> Tradeoff | None:
    """What every other threshold would have done to these parts, whatever the task. None without good parts."""
    lenient = inspector.with_threshold(math.inf, graded=False)
    return tradeoff_of_verdicts(verdicts, good, lambda at: lenient.inspect_part(pictures[at]))


def tradeoff_of_verdicts(
    verdicts: Sequence[Verdict], good: Sequence[bool], lenient: Callable[[int], Verdict]
) -> Tradeoff | None:
    """`lenient` gives the verdict on a part, by its place, with no threshold."""

    def score(at: int, verdict: Verdict) -> float:
        # Too close to call is the threshold's doing; not like anything taught is not. Only a second look tells which.
        outcome = lenient(at).outcome if verdict.outcome == "unsure" else verdict.outcome
        return math.inf if outcome in ("unsure", "error") else verdict.score

    if not any(good):
        return None
    scores, is_good = np.array([score(*each) for each in enumerate(verdicts)]), np.array(good)
    return Tradeoff.of(scores[is_good], scores[~is_good])
