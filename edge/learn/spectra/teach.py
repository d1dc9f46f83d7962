"""From labelled spectra to a `spectra` recipe."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import partial

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.recipe import Recipe, TaughtOn
from edge.inspection.spectral import Spectral, accepting, instrument_faults, is_alone, nearness
from edge.learn.progress import Progress, silent
from edge.learn.spectra.accepting import held_out_distances, least_odds, limits, strictest
from edge.learn.spectra.choosing import chosen_seats, taught_committee
from edge.learn.spectra.folding import FOLDS, as_rows, folds, joined, thinned
from edge.learn.spectra.forecasts import Judge
from edge.learn.spectra.method import PAPER_METHODS, SPECTRAL_METHODS, SpectralMethod, spectral_method
from edge.learn.teach import MAX_CLASSES, Taught, passes_for, who_passes
from edge.learn.tuning import tuned
from edge.models.base import Rows, softmax
from edge.models.simca import Simca
from edge.models.tradeoff import Aim, Tradeoff
from edge.spectra.spectrum import Labelled

__all__ = ["PAPER_METHODS", "SpectralMethod", "folds", "spectral_method", "teach_spectra"]

_LEAST_SPECTRA, _ENOUGH_SPECIMENS, _LEAST_POINTS = 3, 10, 3
_MOST_ROWS = 10_000
_HOPEFUL = " on the spectra that chose the model; `edge compare` is stricter"
# The shares of 1 - level that distances and odds may lose. The rest is for the optimism of choosing.
_LOST_BY_DISTANCE, _LOST_BY_ODDS = 0.3, 0.6


def teach_spectra(
    labelled: Labelled,
    passing: Sequence[str] = (),
    method: SpectralMethod = SPECTRAL_METHODS["default"],
    progress: Progress = silent,
    aim: Aim | None = None,
) -> Taught:
    """`passing` names the classes that pass besides `good` and `ok`, or is `["all"]`."""
    spectra, classes = labelled.spectra, tuple(sorted(map(str, set(labelled.labels))))
    faults = instrument_faults(spectra.values)
    digests = [hash(row.tobytes()) for row in spectra.values]
    # A copy must not be tested on its original. One with another label may: it shows up a model that memorises.
    copies = zip(digests, labelled.labels, strict=True)
    groups = joined(np.arange(len(digests)) if labelled.groups is None else labelled.groups, copies)
    every = as_rows(spectra.values, labelled.labels, groups)
    every = every[np.delete(np.arange(len(every)), list(faults))] if faults else every
    _require_enough(every, classes)
    passes = passes_for(classes, passing, aim)
    rows = thinned(every, _MOST_ROWS)
    choices, lost = method.pretreatments(spectra.wavelengths_nm), 1 - method.level
    pretreatment = strictest(rows, choices, _LOST_BY_DISTANCE * lost)
    treated = pretreatment.applied(rows.vectors)
    model_with = partial(
        Spectral, wavelengths_nm=spectra.wavelengths_nm, pretreatment=pretreatment, classes=classes, passing=passes
    )
    if method.name == "simca":
        fit = partial(Simca.by_f_test, level=method.level, least_gain=method.least_gain)
        distances = held_out_distances(fit, treated, rows)
        model = model_with(simca=fit(treated, rows.labels), sharpness=Judge(rows).calibrated(nearness(distances))[0])
        probabilities = softmax(nearness(distances, model.sharpness))
        chosen = [f"Components: {', '.join(map('{} {}'.format, classes, model.simca.components))}"]
    else:
        seats = chosen_seats(rows, choices, progress)
        committee, scores = taught_committee(rows, seats, progress)
        probabilities, distances = softmax(scores), held_out_distances(Simca.soft, treated, rows)
        factors = limits(distances, rows, _LOST_BY_DISTANCE * lost)
        distances /= factors
        model = model_with(
            simca=Simca.soft(treated, rows.labels).widened(factors),
            committee=committee,
            least_odds=least_odds(probabilities, rows, _LOST_BY_ODDS * lost),
        )
        kinds = (f"{'kernel' if seat.shape.width else 'linear'} ({seat.pretreatment})" for seat in seats)
        chosen = [f"Discriminants: {'; '.join(dict.fromkeys(kinds))}"]

    accepted, best = accepting(distances, probabilities, model.least_odds), probabilities.argmax(axis=1)
    alone = is_alone(accepted, best)
    accuracy = float(np.average(best == rows.labels, weights=rows.balancing_weights()))
    members = float(accepted[np.arange(len(rows)), rows.labels].mean())
    counts = dict(zip(classes, np.bincount(rows.labels).tolist(), strict=True))
    taught_on = TaughtOn.now(counts, {"balanced_accuracy": accuracy, "members_accepted": members})
    recipe = Recipe(model=model, taught_on=taught_on, tradeoff=_tradeoff(model, rows, probabilities, alone))
    summary = [
        *([f"Taught with {len(rows):,} of the {len(every):,} spectra, drawn at random"] * (len(rows) < len(every))),
        f"Class models: {pretreatment}",
        *chosen,
        f"Balanced accuracy: {accuracy:.1%} ({FOLDS}-fold cross-validation{_HOPEFUL * (method.name == 'default')})",
        f"Accepted by their own class: {members:.1%}; unsure, in no class or in several: {1 - alone.mean():.1%}",
        *who_passes(classes, passes),
    ]
    left_out = [*map(str, labelled.unreadable), *(f"{spectra.sources[row]}: {fault}" for row, fault in faults.items())]
    advice = _contradictions(labelled, digests, faults) + _advice(rows, classes)
    return Taught(tuned(recipe, aim) if aim else recipe, left_out, advice, summary)


def _contradictions(labelled: Labelled, digests: Sequence[int], left_out: Container[int]) -> list[str]:
    first: dict[int, int] = {}
    labels, sources = labelled.labels, labelled.spectra.sources
    pairs = [(first.setdefault(digest, row), row) for row, digest in enumerate(digests) if row not in left_out]
    if not (odd := [pair for pair in pairs if labels[pair[0]] != labels[pair[1]]]):
        return []
    example = " and ".join(f"{sources[row]} ({labels[row]})" for row in odd[0])
    return [
        f"identical spectra have different labels in {len(odd)} of the rows, such as {example}; correct or delete them"
    ]


def _require_enough(rows: Rows, classes: Sequence[str]) -> None:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise EdgeError(f"the spectra have {len(classes)} different labels; give 2 to {MAX_CLASSES} classes")
    if (points := rows.vectors.shape[1]) < _LEAST_POINTS:
        raise EdgeError(f"the spectra have {points} wavelengths; give {_LEAST_POINTS} at least")
    for name, count in zip(classes, np.bincount(rows.labels, minlength=len(classes)), strict=True):
        if count < _LEAST_SPECTRA:
            raise EdgeError(
                f"class {name} has too few usable spectra ({count}); give {_LEAST_SPECTRA} at least, better 20"
            )


def _advice(rows: Rows, classes: Sequence[str]) -> list[str]:
    specimens = Counter(label for label, _ in set(zip(rows.labels.tolist(), rows.groups.tolist(), strict=True)))
    return [
        f"class {classes[label]} has one specimen, so nothing could be held out and the figures flatter it; add more"
        if count == 1
        else f"class {classes[label]} has only {count} specimens, so its limit is rough; give 20 or more"
        for label, count in sorted(specimens.items())
        if count < _ENOUGH_SPECIMENS
    ]


def _tradeoff(model: Spectral, rows: Rows, probabilities: Array, alone: Array) -> Tradeoff | None:
    if not model.passing:
        return None
    failing = np.array([name not in model.passing for name in model.classes])
    scores, bad = np.where(alone, np.minimum(probabilities @ failing, 1), np.inf), failing[rows.labels]
    # Repeat scans would make the evidence look stronger than it is.
    _, different = np.unique(2 * rows.groups + bad, return_index=True)
    scores, bad = scores[different], bad[different]
    return Tradeoff.of(scores[~bad], scores[bad])
