"""Methods side by side, on the same splits of the same spectra."""

import statistics
import timeit
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.inspection.spectral import Spectral
from edge.learn.compare import Comparison, Mistake, Result
from edge.learn.evaluate import as_taught
from edge.learn.metrics import confusion_matrix, label_scores
from edge.learn.names import class_key
from edge.learn.progress import Progress, silent, worked
from edge.learn.protocols import Protocol, Split, splits
from edge.learn.spectra.evaluate import Tested, acceptance, places_in, rows_of
from edge.learn.spectra.folding import joined
from edge.learn.spectra.membership import Membership, membership
from edge.learn.spectra.method import SpectralMethod
from edge.learn.spectra.teach import teach_spectra
from edge.spectra.grid import resampled
from edge.spectra.spectrum import Labelled, Spectra


class SpectraResult(Result, kw_only=True):
    parts: ClassVar[str] = "spectra"

    membership: Membership


class SpectraComparison(Comparison, kw_only=True):
    """Its `copies` are the repeat scans."""

    results: list[SpectraResult]  # type: ignore[assignment]  # nothing is added to it as a plain Comparison


class _Trial(NamedTuple):
    spectra: Spectra
    classes: list[str]
    truths: Array
    groups: Array
    splits: list[Split]


class _Answer(NamedTuple):
    """What the recipe of one split says of the spectra that it was not taught with."""

    inspector: Inspector
    rows: Array
    labels: list[str | None]
    accepted: Array
    distances: Array


def compare_spectra(
    labelled: Labelled,
    methods: Mapping[str, SpectralMethod],
    protocol: Protocol,
    test: Labelled | None = None,
    group: Sequence[str] = (),
    progress: Progress = silent,
) -> tuple[SpectraComparison, dict[str, Tested]]:
    """A method that fails is named in the errors, and the others go on.

    A specimen that the columns `group` name in both sets is tested, and not taught.
    """
    trial = _trial(labelled, test, group, protocol)
    results, tested, errors = [], {}, list(map(str, labelled.unreadable + (test.unreadable if test else [])))
    for name, method in methods.items():
        try:
            answers = worked(partial(_answer, trial, method), trial.splits, f"{name}: testing", progress)
            result, tested[name] = _result(name, trial, answers)
            results.append(result)
        except Exception as error:
            cause = str(error) if isinstance(error, EdgeError) else f"{type(error).__name__}: {error}"
            errors.append(f"{name} failed, and is left out ({cause})")
    results.sort(key=lambda result: -result.balanced_accuracy)
    count = len(trial.truths)
    repeats = count - len(np.unique(trial.groups))
    return SpectraComparison(protocol=protocol, pictures=count, copies=repeats, results=results, errors=errors), tested


def _trial(labelled: Labelled, test: Labelled | None, group: Sequence[str], protocol: Protocol) -> _Trial:
    spectra, labels, classes = labelled.spectra, labelled.labels, sorted(set(labelled.labels))
    if len(classes) < 2:
        raise EdgeError(f"all the spectra are of class {classes[0]}; give two classes at least")
    groups = _groups(labelled)
    if test:
        tested = as_taught(test.labels, classes, "the spectra to teach with", "test set's labels")
        if unknown := sorted(set(tested) - set(classes)):
            raise EdgeError(f"the test set has a class that is not taught, {unknown[0]}; teach it, or leave it out")
        values = np.vstack([spectra.values, resampled(test.spectra, spectra.wavelengths_nm)])
        spectra = Spectra(spectra.wavelengths_nm, values, [*spectra.sources, *test.spectra.sources])
        labels, groups = labels + tested, np.concatenate([groups, _groups(test) + groups.max() + 1])
        if group:
            groups = joined(groups, [*_specimens(labelled.spectra, group), *_specimens(test.spectra, group)])
    groups, truths = joined(groups, (hash(row.tobytes()) for row in spectra.values)), places_in(classes, labels)
    in_test = np.arange(len(labels)) >= len(labelled.labels)
    return _Trial(spectra, classes, truths, groups, splits(protocol, truths, groups, in_test, classes, "specimen"))


def _groups(labelled: Labelled) -> Array:
    return np.arange(len(labelled.labels)) if labelled.groups is None else labelled.groups


def _specimens(spectra: Spectra, group: Sequence[str]) -> list[Hashable]:
    named = {class_key(name) for given in group for name in (given, *given.split(","))}
    columns = {class_key(name): cells for name, cells in spectra.columns.items()}
    rows = zip(*(columns[name] for name in sorted(named & columns.keys())), strict=True)
    return [tuple(map(class_key, cells)) if all(cells) else object() for cells in rows]


def _answer(trial: _Trial, method: SpectralMethod, split: Split) -> _Answer:
    taught, rows = map(np.flatnonzero, split)
    labels = [trial.classes[truth] for truth in trial.truths[taught].tolist()]
    # The method makes its choices inside each split, or the test spectra would have a say in them.
    recipe = teach_spectra(
        Labelled(rows_of(trial.spectra, taught), labels, trial.groups[taught], []), (), method
    ).recipe
    assert isinstance(recipe.model, Spectral)
    inspector, spectra = Inspector(recipe), rows_of(trial.spectra, rows)
    given = [verdict.label for verdict in inspector.inspect_spectra(spectra)]
    return _Answer(inspector, rows, given, *acceptance(recipe.model, spectra))


def _result(name: str, trial: _Trial, answers: Sequence[_Answer]) -> tuple[SpectraResult, Tested]:
    classes, inspector = trial.classes, answers[0].inspector
    names = np.array(classes, object)[trial.truths]
    confusions = [confusion_matrix(classes, names[each.rows].tolist(), each.labels) for each in answers]
    per_split = [label_scores(classes, each).balanced_accuracy for each in confusions]
    rows = np.concatenate([each.rows for each in answers])
    once, first = np.unique(rows, return_index=True)
    # The scans of one specimen, however often they were tested, are one specimen's worth of evidence.
    repeats = len(rows) / len(np.unique(trial.groups[once]))
    wrong = {
        row: Mistake(trial.spectra.sources[row], names[row], label or "")
        for each in answers
        for row, label in zip(each.rows.tolist(), each.labels, strict=True)
        if label != names[row]
    }
    one = partial(inspector.inspect_spectra, rows_of(trial.spectra, rows[:1]))
    result = SpectraResult(
        **structs.asdict(label_scores(classes, np.sum(confusions, axis=0), repeats)),
        name=name,
        per_split=per_split,
        spread=statistics.stdev(per_split) if len(per_split) > 1 else None,
        ms_per_part=1000 * statistics.median(timeit.repeat(one, number=1, repeat=9)),
        turned={},
        mistakes=[wrong[row] for row in sorted(wrong)],
        membership=membership(classes, trial.truths[rows], np.vstack([each.accepted for each in answers]), repeats),
    )
    model, distances = inspector.recipe.model, np.vstack([each.distances for each in answers])[first]
    assert isinstance(model, Spectral)
    return result, Tested(model, trial.spectra, once, classes, trial.truths[once], distances)
