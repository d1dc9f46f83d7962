"""Dividing labelled spectra for cross-validation."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from edge.arrays import Array
from edge.models.base import Rows

FOLDS = 5


def folds(labels: Sequence[str] | Array, groups: Array | None, count: int = FOLDS, seed: int = 0) -> Array:
    """The fold of each row, from 0. Each class is spread evenly, and a group stays in one fold."""
    return as_rows(np.empty((len(labels), 0)), labels, groups).folds(count, seed)


def as_rows(vectors: Array, labels: Sequence[str] | Array, groups: Array | None) -> Rows:
    """Classes are numbered in sorted order."""
    names, numbers = np.unique(np.asarray(labels), return_inverse=True)
    groups = np.arange(len(numbers)) if groups is None else groups
    return Rows(vectors, numbers, groups, np.ones(len(numbers), bool), len(names), (vectors.shape[1],))


def joined(groups: Array, keys: Iterable[Hashable]) -> Array:
    """The groups, joined wherever rows of two have the same key."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    groups = np.unique(groups, return_inverse=True)[1]
    first: dict[Hashable, int] = {}
    originals = [first.setdefault(key, group) for key, group in zip(keys, groups, strict=True)]
    links = coo_matrix((np.ones(len(groups)), (groups, originals)), shape=(groups.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][groups])


def splits(rows: Rows, seed: int = 0) -> Iterator[tuple[Array, Array]]:
    """Masks of the rows to teach with and to test. A class that lies in one fold alone is taught all the same."""
    fold_of_row = rows.folds(FOLDS, seed)
    for fold in np.unique(fold_of_row):
        tested = fold_of_row == fold
        elsewhere = np.bincount(rows.labels[~tested], minlength=rows.classes) > 0
        yield ~tested | ~elsewhere[rows.labels], tested


def thinned(rows: Rows, most: int) -> Rows:
    """About `most` rows at most, taken from the largest classes first. A class keeps 12 if it has them."""
    if len(rows) <= most:
        return rows
    counts = np.bincount(rows.labels)
    share = max(12, most // rows.classes)
    while np.minimum(counts, share + 1).sum() <= most:
        share += 1
    shuffled = np.random.default_rng(0).permutation(len(rows))
    kept = [shuffled[rows.labels[shuffled] == label][:share] for label in range(rows.classes)]
    return rows[np.sort(np.concatenate(kept))]
