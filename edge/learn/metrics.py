"""What a confusion matrix says, with 95% confidence intervals."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array

_Z = 1.959964
_BAND_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)
Interval = tuple[float, float]


class Rate(Struct, frozen=True):
    """`count` out of `of`. The share and Wilson's interval are None where `of` is 0."""

    count: int
    of: int
    share: float | None
    interval: Interval | None

    @classmethod
    def counting(cls, count: float, of: float, repeats: float = 1) -> Self:
        """A picture that was tested `repeats` times is still one picture's worth of evidence."""
        if not of:
            return cls(0, 0, None, None)
        return cls(int(count), int(of), float(count / of), wilson(count / of, of / repeats))

    def __str__(self) -> str:
        return "-" if self.share is None or self.interval is None else percent(self.share, self.interval)


class ClassScores(Struct, frozen=True):
    precision: Rate
    recall: Rate
    specificity: Rate
    f1: float | None


class LabelScores(Struct, kw_only=True):
    """How well labels match the truth."""

    parts: ClassVar[str] = "pictures"  # what to call them

    pictures: int  # or spectra
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    accuracy: float
    accuracy_interval: Interval
    classes: list[str]
    confusion: list[list[int]]  # a row for each true class, a column for each label; a last column for no label
    per_class: dict[str, ClassScores]


class Band(Struct, frozen=True):
    """The labels whose confidence lies within `limits`."""

    limits: Interval
    confidence: float  # their mean
    right: Rate


class Calibration(Struct, frozen=True):
    """Whether labels given with 80% confidence are right 80% of the time."""

    error: float | None  # the bands' mean gap between the two, weighted by their size
    bands: list[Band]


def confusion_matrix(classes: Sequence[str], truths: Sequence[str], labels: Sequence[str | None]) -> Array:
    index: dict[str | None, int] = {name: at for at, name in enumerate(classes)}
    confusion = np.zeros((len(classes), len(classes) + 1), int)
    for truth, label in zip(truths, labels, strict=True):
        confusion[index[truth], index.get(label, -1)] += 1
    return confusion


def label_scores(classes: Sequence[str], confusion: Array, repeats: float = 1) -> LabelScores:
    total, right = int(confusion.sum()), confusion.diagonal()
    members, named = confusion.sum(axis=1), confusion.sum(axis=0)[:-1]
    present = members > 0
    balanced = float((right[present] / members[present]).mean())
    # A mean of recalls is as certain as one share of this many pictures.
    effective = float(present.sum() ** 2 / (1 / members[present]).sum())
    return LabelScores(
        pictures=total,
        balanced_accuracy=balanced,
        balanced_accuracy_interval=wilson(balanced, effective / repeats),
        accuracy=float(right.sum() / total),
        accuracy_interval=wilson(right.sum() / total, total / repeats),
        classes=list(classes),
        confusion=confusion.tolist(),
        per_class={
            name: ClassScores(
                precision=Rate.counting(hits, called, repeats),
                recall=Rate.counting(hits, size, repeats),
                specificity=Rate.counting(total - size - (called - hits), total - size, repeats),
                f1=float(2 * hits / (size + called)) if size + called else None,
            )
            for name, hits, size, called in zip(classes, right, members, named, strict=True)
        },
    )


def calibration(confidences: Array, right: Array) -> Calibration:
    band_of = np.searchsorted(_BAND_EDGES[1:-1], confidences, "right")
    bands, gap = [], 0.0
    for index in np.unique(band_of):
        claimed, hits = confidences[band_of == index], right[band_of == index]
        limits = (_BAND_EDGES[index], _BAND_EDGES[index + 1])
        bands.append(Band(limits, float(claimed.mean()), Rate.counting(hits.sum(), len(hits))))
        gap += float(abs(claimed.sum() - hits.sum()))
    return Calibration(gap / len(right) if bands else None, bands)


def percent(share: float | None, interval: Interval | None = None) -> str:
    if share is None:
        return "-"
    return f"{share:.1%}" + (f" ({100 * interval[0]:.0f} to {100 * interval[1]:.0f})" if interval else "")


def wilson(share: float, count: float) -> Interval:
    middle, scale = share + _Z**2 / (2 * count), 1 + _Z**2 / count
    half = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    return max(0.0, float((middle - half) / scale)), min(1.0, float((middle + half) / scale))
