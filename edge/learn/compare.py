"""Methods side by side, on the same splits of the same pictures."""

import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, structs

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.method import Method
from edge.learn.dataset import Example
from edge.learn.metrics import LabelScores, label_scores
from edge.learn.progress import Progress, silent, worked
from edge.learn.protocols import Protocol, Split
from edge.learn.table import Table, tabulate, variations_for
from edge.learn.trial import Trial, prepare_trial
from edge.learn.variations import turned
from edge.models.base import Classifier
from edge.picture import Picture

_TIMED_PICTURES = 9


class Mistake(Struct, frozen=True):
    source: str
    truth: str
    label: str


class Result(LabelScores, kw_only=True):
    """One method's labels, pooled over the splits."""

    name: str
    per_split: list[float]  # balanced accuracies
    spread: float | None  # their standard deviation
    ms_per_part: float  # from decoded pixels to scores, on one thread
    turned: dict[int, float]  # the balanced accuracy at each angle
    mistakes: list[Mistake]


class Comparison(Struct, kw_only=True):
    protocol: Protocol
    pictures: int
    copies: int  # pictures that are copies of an earlier one, and were kept on its side of every split
    results: list[Result]  # best first
    errors: list[str]  # pictures that could not be read, and methods that failed


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    adapted: dict[str, Method]  # each method as it was fitted to the pictures


@dataclass(frozen=True)
class _Features:
    table: Table  # of the pictures that some split teaches with
    picture_of_row: Array
    tested: dict[int, Array]  # for each angle, a vector for each picture that some split tests


def compare_methods(
    examples: Sequence[Example],
    methods: Mapping[str, Method],
    protocol: Protocol,
    test: Sequence[Example] = (),
    progress: Progress = silent,
) -> Compared:
    """A method that fails is named in the errors, and the others go on."""
    trial = prepare_trial(examples, test, protocol, progress)
    # Methods that differ in their classifier alone share their features.
    families: dict[str, dict[str, Method]] = {}
    for name, method in methods.items():
        families.setdefault(repr(structs.asdict(method) | {"name": "", "classifier": None}), {})[name] = method

    results, errors, adapted = [], list(trial.unreadable), {}
    for family in families.values():
        features = None
        for name, method in family.items():
            try:
                features = features or _features(trial, method, protocol.turned, _headed(name, progress))
                results.append(_result(name, method.classifier, features, trial, _headed(name, progress)))
                adapted[name] = features.table.method
            except Exception as error:
                cause = str(error) if isinstance(error, EdgeError) else f"{type(error).__name__}: {error}"
                errors.append(f"{name} failed, and is left out ({cause})")
    results.sort(key=lambda result: -result.balanced_accuracy)
    pictures = len(trial.examples)
    copies = pictures - len(np.unique(trial.groups))
    return Compared(
        Comparison(protocol=protocol, pictures=pictures, copies=copies, results=results, errors=errors), adapted
    )


def _headed(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage.lower()}", done, total)


def _features(trial: Trial, method: Method, angles: Sequence[int], progress: Progress) -> _Features:
    taught, tested = np.any(trial.splits, axis=0)
    indices = np.flatnonzero(taught)
    variations = variations_for(method, int(trial.splits[0].taught.sum()))
    examples = [trial.examples[index] for index in indices]
    table = tabulate(examples, method, progress, variations=variations, groups=trial.groups[indices])
    if table.unreadable:
        raise EdgeError(table.unreadable[0])
    vectors = {angle: np.zeros((len(taught), table.rows.vectors.shape[1]), np.float32) for angle in (0, *angles)}
    vectors[0][indices] = table.rows.vectors[: len(indices)]

    def describe(index: int) -> None:
        picture = trial.examples[index].picture
        bgr, shrink = table.method.read(picture)
        picture.release()
        for angle in angles if taught[index] else (0, *angles):
            vectors[angle][index] = table.method.describe(
                table.method.view(turned(bgr, angle) if angle else bgr, shrink)
            )

    if missing := np.flatnonzero(tested if angles else tested & ~taught).tolist():
        worked(describe, missing, "Describing the test pictures", progress)
    return _Features(table, np.tile(indices, 1 + variations), vectors)


def _result(name: str, classifier: Classifier, features: _Features, trial: Trial, progress: Progress) -> Result:
    classes, fitted = trial.classes, [classifier]

    def labels_in(split: Split) -> dict[int, Array]:
        rows = features.table.rows[split.taught[features.picture_of_row]]
        # Settings are chosen inside each split, or its test pictures would have a say in them.
        fitted[0] = taught = classifier.tuned(rows).fitted(rows)
        return {angle: taught.scores(each[split.tested]).argmax(axis=1) for angle, each in features.tested.items()}

    def confusion(split: Split, labels: Array) -> Array:
        counts = np.zeros((len(classes), len(classes) + 1), int)
        np.add.at(counts, (trial.labels[split.tested], labels), 1)
        return counts

    answers = list(zip(trial.splits, worked(labels_in, trial.splits, "Testing", progress), strict=True))
    confusions = {angle: [confusion(split, labels[angle]) for split, labels in answers] for angle in features.tested}
    times_tested = np.sum([split.tested for split in trial.splits], axis=0)
    repeats = float(times_tested[times_tested > 0].mean())
    pooled = {angle: label_scores(classes, np.sum(each, axis=0), repeats) for angle, each in confusions.items()}
    per_split = [label_scores(classes, each).balanced_accuracy for each in confusions[0]]
    wrong = {
        index: Mistake(trial.examples[index].picture.source, trial.examples[index].label, classes[label])
        for split, labels in answers
        for index, label in zip(np.flatnonzero(split.tested), labels[0], strict=True)
        if label != trial.labels[index]
    }
    return Result(
        **structs.asdict(pooled.pop(0)),
        name=name,
        per_split=per_split,
        spread=statistics.stdev(per_split) if len(per_split) > 1 else None,
        ms_per_part=_ms_per_part(features.table.method, fitted[0], trial.examples),
        turned={angle: scores.balanced_accuracy for angle, scores in pooled.items()},
        mistakes=[wrong[index] for index in sorted(wrong)],
    )


def _ms_per_part(method: Method, classifier: Classifier, examples: Sequence[Example]) -> float:
    times = []
    for file, _ in examples[:: -(-len(examples) // _TIMED_PICTURES)]:
        decoded = Picture.from_bgr(file.read())
        file.release()
        start = time.perf_counter()
        classifier.scores(method.describe(method.view(*method.read(decoded)))[None])
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)
