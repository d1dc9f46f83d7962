"""Scoring a recipe on labelled spectra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.inspection.spectral import Spectral, instrument_faults
from edge.learn.evaluate import Evaluation, as_taught, evaluation_of, tradeoff_of_verdicts
from edge.learn.names import class_key
from edge.learn.spectra.dataset import Unread
from edge.learn.spectra.membership import Membership, membership
from edge.spectra.grid import resampled
from edge.spectra.spectrum import Labelled, Spectra

_BLOCK_ROWS = 1024  # bounds the memory that a kernel model takes


class SpectraEvaluation(Evaluation, kw_only=True):
    parts: ClassVar[str] = "spectra"

    membership: Membership


@dataclass(frozen=True)
class Tested:
    """What a report plots."""

    model: Spectral
    spectra: Spectra
    rows: Array  # the spectra that were tested
    classes: Sequence[str]  # the model's, then any others
    truths: Array  # for each of those, its place among the classes
    distances: Array  # from each spectrum to each class, by a model that was not taught with it; 1 is the limit


def evaluate_spectra(
    inspector: Inspector, labelled: Labelled, incoming: float | None = None
) -> tuple[SpectraEvaluation, Tested]:
    """A class that the recipe does not know counts as bad, and no label of it can be right.

    A spectrum of a class that cannot be read counts as wrong, and as not passed.
    """
    model, readable = inspector.recipe.model, len(labelled.labels)
    assert isinstance(model, Spectral)
    labelled = _with_unread(labelled, model.classes)
    spectra = labelled.spectra
    truths = as_taught(labelled.labels, model.classes, inspector.name, "labels")
    verdicts = inspector.inspect_spectra(spectra)
    if all(verdict.outcome == "error" for verdict in verdicts):
        raise EdgeError(verdicts[0].reason)
    lenient = cache(lambda: inspector.with_threshold(math.inf, graded=False).inspect_spectra(spectra))
    tradeoff = tradeoff_of_verdicts(verdicts, [truth in model.passing for truth in truths], lambda at: lenient()[at])
    repeats = 1 if labelled.groups is None else len(truths) / len(np.unique(labelled.groups))
    evaluation = evaluation_of(inspector.recipe, model.classes, truths, verdicts, tradeoff, incoming, repeats)
    evaluation.errors = labelled.unreadable + evaluation.errors
    classes, (accepted, distances) = evaluation.classes, acceptance(model, spectra)
    places, rows = places_in(classes, truths), np.arange(readable)
    shown = spectra if readable == len(truths) else rows_of(spectra, rows)
    tested = Tested(model, shown, rows, classes, places[rows], distances[rows])
    members = membership(classes, places, accepted, repeats)
    return SpectraEvaluation(**structs.asdict(evaluation), membership=members), tested


def _with_unread(labelled: Labelled, classes: Sequence[str]) -> Labelled:
    """With a row of NaN at the end for each. A row of totals is of no class, and stays out."""
    spelled = {class_key(name): name for name in (*classes, *set(labelled.labels))}
    unread = [each for each in labelled.unreadable if isinstance(each, Unread) and class_key(each.label) in spelled]
    counted = set(unread)
    others = [str(error) for error in labelled.unreadable if error not in counted]
    if not unread:
        return labelled._replace(unreadable=others)
    spectra, groups = labelled.spectra, labelled.groups
    values = np.pad(spectra.values, ((0, len(unread)), (0, 0)), constant_values=np.nan)
    faults = dict(enumerate(map(str, unread), len(spectra.values)))
    return Labelled(
        Spectra(spectra.wavelengths_nm, values, [*spectra.sources, *(each.source for each in unread)], faults),
        labelled.labels + [spelled[class_key(each.label)] for each in unread],
        None if groups is None else np.append(groups, groups.max() + 1 + np.arange(len(unread))),
        others,
    )


def acceptance(model: Spectral, spectra: Spectra) -> tuple[Array, Array]:
    """For each spectrum and class, whether the class accepts it, and its distance to the class's model."""
    values = resampled(spectra, model.wavelengths_nm)
    blocks = np.array_split(values, len(values) // _BLOCK_ROWS + 1)
    with np.errstate(all="ignore"):
        accepted = np.vstack([model.memberships(block)[1] for block in blocks])
        distances = np.vstack([model.simca.distances(model.pretreatment.applied(block)) for block in blocks])
    accepted[list(instrument_faults(values))] = False
    return accepted, distances


def places_in(classes: Sequence[str], labels: Sequence[str]) -> Array:
    place_of = {name: at for at, name in enumerate(classes)}
    return np.array([place_of[label] for label in labels])


def rows_of(spectra: Spectra, rows: Array) -> Spectra:
    """Of spectra without faults, those at the indices `rows`."""
    return Spectra(spectra.wavelengths_nm, spectra.values[rows], [spectra.sources[at] for at in rows.tolist()])
