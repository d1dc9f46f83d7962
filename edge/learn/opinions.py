"""Teaching the second look."""

from dataclasses import replace

import numpy as np

from edge.arrays import Array
from edge.inspection.second_look import Opinion, blended
from edge.learn.calibration import held_out_scores
from edge.models.base import Rows
from edge.models.discriminant import Discriminant

_CLASSIFIER = Discriminant(components=100, damping=20.0, ridge=1.5, adapt=False)
_FOLDS = 4
_LEAST_FRAMES = 5  # that show a class, for the classifier to learn it
_CAUTION = 2.0  # how many regions' evidence it takes to move the blend from the first look alone


def taught_opinion(rows: Rows, first: Array) -> tuple[Opinion, Array]:
    """For regions and the first look's chances of their classes; also each region's chances when it was held out."""
    from scipy.optimize import minimize

    frames = [len(np.unique(rows.groups[rows.labels == label])) for label in range(rows.classes)]
    known = np.flatnonzero(np.array(frames) >= _LEAST_FRAMES)
    start = np.r_[0, 1, np.zeros(rows.classes)]
    if len(known) < 2:
        return Opinion(None, known, start), blended(start, known, None, first)

    taught = np.isin(rows.labels, known)
    lessons = replace(rows[taught], labels=np.searchsorted(known, rows.labels[taught]), classes=len(known))
    classifier = _CLASSIFIER.fitted(lessons)
    scores = classifier.scores(rows.vectors)  # those of a class that it does not know are held out as they are
    scores[taught] = held_out_scores(_CLASSIFIER, replace(lessons, original=np.ones(len(lessons), bool)), _FOLDS)
    units = np.r_[1 / (scores.std(axis=1).mean() + 1e-9), np.ones(rows.classes + 1)]
    copies = len(rows) / max(1, rows.original.sum())

    def loss(blend: Array) -> float:
        right = blended(blend * units, known, scores, first)[np.arange(len(rows)), rows.labels]
        return float(-np.log(right + 1e-9).sum() / copies + _CAUTION * ((blend - start) ** 2).sum() / 2)

    blend = minimize(loss, start).x * units
    return Opinion(classifier, known, blend), blended(blend, known, scores, first)
