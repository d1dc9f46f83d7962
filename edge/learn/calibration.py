"""From a classifier's scores to probabilities that mean what they say."""

import numpy as np

from edge.arrays import Array
from edge.learn.progress import Progress, silent, worked
from edge.models.base import Classifier, Rows, softmax


def held_out_scores(classifier: Classifier, rows: Rows, folds: int, progress: Progress = silent) -> Array:
    """The scores of each original row, from a classifier that was taught without its group."""
    fold_of_row = rows.folds(folds)
    scores = np.zeros((len(rows), rows.classes))

    def score(fold: int) -> None:
        tested = (fold_of_row == fold) & rows.original
        scores[tested] = classifier.fitted(rows[fold_of_row != fold]).scores(rows.vectors[tested])

    worked(score, np.unique(fold_of_row).tolist(), "Cross-validating", progress)
    return scores[rows.original]


def sharpness_for(scores: Array, rows: Rows) -> float:
    """The factor on held-out `scores` under which their softmax is the best forecast of the labels."""
    # As in Platt's method, n pictures vouch for at most (n + 1) / (n + 2), or a clean split would claim certainty.
    doubt = 1 / (len(np.unique(rows.groups)) + 2)
    truth = np.full(scores.shape, doubt / (rows.classes - 1))
    truth[np.arange(len(rows)), rows.labels] = 1 - doubt
    weights = rows.balancing_weights()
    factors = np.geomspace(0.01, 300, 160) / max(float(np.ptp(scores, axis=1).mean()), 1e-9)
    losses = [-weights @ (truth * np.log(softmax(scores * factor) + 1e-300)).sum(axis=1) for factor in factors]
    return float(factors[np.argmin(losses)])
