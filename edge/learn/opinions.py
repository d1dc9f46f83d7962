"""Teaching the second look."""

from dataclasses import replace

import numpy as np

from edge.arrays import Array
from edge.inspection.second_look import Judges, Opinion, blended
from edge.models.base import Rows
from edge.models.discriminant import Discriminant
from edge.models.perceptron import Perceptron
from edge.parallel import in_parallel

_DISCRIMINANT = Discriminant(components=100, damping=20.0, ridge=1.5, adapt=False)
_FOLDS = 4
_LEAST_FRAMES = 5  # that show a class, for the judges to learn it
_CAUTION = 2.0  # how many regions' evidence it takes to move the blend from the first look alone


def taught_opinion(rows: Rows, first: Array) -> tuple[Opinion, Array]:
    """For regions and the first look's chances of their classes; also each region's chances when it was held out."""
    from scipy.optimize import minimize

    frames = [len(np.unique(rows.groups[rows.labels == label])) for label in range(rows.classes)]
    known = np.flatnonzero(np.array(frames) >= _LEAST_FRAMES)
    start = np.r_[0, 0, 1, np.zeros(rows.classes)]
    if len(known) < 2:
        return Opinion(None, start), first

    taught, folds = np.isin(rows.labels, known), rows.folds(_FOLDS)
    lessons = replace(rows, labels=np.searchsorted(known, rows.labels), classes=len(known))
    subsets = [taught & (folds != fold) for fold in range(_FOLDS)]
    *without, judges = in_parallel(lambda subset: _judges(lessons[subset], known), [*subsets, taught])
    scores = np.zeros((2, *first.shape))
    for fold, others in enumerate(without):
        scores[:, folds == fold] = others.scores(rows.vectors[folds == fold], rows.classes)
    units = np.r_[1 / (scores.std(axis=2).mean(axis=1) + 1e-9), np.ones(1 + rows.classes)]
    copies = len(rows) / max(1, rows.original.sum())

    def loss(blend: Array) -> float:
        right = blended(blend * units, scores, first)[np.arange(len(rows)), rows.labels]
        return float(-np.log(right + 1e-9).sum() / copies + _CAUTION * ((blend - start) ** 2).sum() / 2)

    blend = minimize(loss, start, bounds=[(0, None)] * 3 + [(None, None)] * rows.classes).x * units
    return Opinion(judges, blend), blended(blend, scores, first)


def _judges(rows: Rows, known: Array) -> Judges:
    net = Perceptron.fit(rows.vectors, rows.labels, rows.classes, steps=400, noise=1, hidden=(64,))
    return Judges(known, _DISCRIMINANT.fitted(rows), net)
