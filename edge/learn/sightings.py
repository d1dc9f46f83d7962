"""What the first look finds in frames that it was not taught with, and the second look that is taught from it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Array
from edge.inspection.locate import part_score
from edge.inspection.second_look import Opinion, Suspects, blocks, first_look
from edge.kernels.cells import CELL
from edge.learn.cell_samples import Lesson
from edge.learn.opinions import taught_opinion
from edge.learn.pairing import pair_boxes
from edge.models.base import Rows
from edge.models.perceptron import Perceptron

_THRESHOLDS = np.linspace(0.2, 0.6, 9)
_USUAL = 0.3  # under a half, since an escape costs more than a false reject
_LEAVING_USUAL = 10  # moving the threshold by 0.1 has to sort about one frame better


class Sighting(NamedTuple):
    """Of one frame, or of a variation of it."""

    frame: int
    original: bool
    most_suspicion: float
    suspects: Suspects  # without the maps
    truths: Array  # each region's mask value, 0 for a false alarm
    defects: list[int]  # the mask values of all that there are

    @classmethod
    def of(cls, frame: int, original: bool, net: Perceptron, lesson: Lesson) -> Self:
        suspects = first_look(net, lesson.framed)
        windows = (region.window for region in suspects.regions)
        boxes = [
            (CELL * x.start, CELL * y.start, CELL * (x.stop - x.start), CELL * (y.stop - y.start)) for y, x in windows
        ]
        truths = np.zeros(len(boxes), int)
        for found, true in pair_boxes(boxes, [box for _, box in lesson.defects]):
            truths[found] = lesson.defects[true][0]
        light = suspects._replace(suspicion=np.empty(0), regions=[])
        return cls(
            frame, original, float(suspects.suspicion.max()), light, truths, [kind for kind, _ in lesson.defects]
        )


class SecondLook(NamedTuple):
    """The figures come from regions that were held out of it."""

    confirm: Opinion
    name: Opinion
    threshold: float
    f1: float
    named_f1: float
    good_scores: Array  # of the frames that ought to pass
    bad_scores: Array


def second_look(sightings: Sequence[Sighting], classes: Sequence[str], passing: Sequence[str]) -> SecondLook:
    sighting_of = np.repeat(np.arange(len(sightings)), [len(each.truths) for each in sightings])
    frames, originals, defects = np.array([(each.frame, each.original, len(each.defects)) for each in sightings]).T
    originals = originals.astype(bool)
    vectors, real, kinds = (
        np.concatenate([getattr(each.suspects, name) for each in sightings]) for name in ("vectors", "real", "kinds")
    )
    truths = np.concatenate([each.truths for each in sightings])
    true, shared = truths > 0, (frames[sighting_of], originals[sighting_of])
    confirm, confirmed = taught_opinion(Rows(vectors, true.astype(int), *shared, 2, blocks(len(classes))), real)
    name, named = taught_opinion(
        Rows(vectors, truths - 1, *shared, len(classes), blocks(len(classes)))[true], kinds[true]
    )
    confidences, labels = confirmed[:, 1], name.chances(vectors, kinds).argmax(axis=1)
    labels[true] = named.argmax(axis=1)

    owned = np.split(np.arange(len(truths)), np.searchsorted(sighting_of, np.arange(1, len(sightings))))
    scores = np.array(
        [
            part_score(each.most_suspicion, confidences[own], [classes[label] for label in labels[own]], passing)
            for each, own in zip(sightings, owned, strict=True)
        ]
    )
    good = np.array([all(classes[kind - 1] in passing for kind in each.defects) for each in sightings])

    def f1(right: Array, threshold: float, counted: Array) -> float:
        reported = counted[sighting_of] & (confidences > threshold)
        return float(2 * (reported & right).sum() / max(1, reported.sum() + defects[counted].sum()))

    def merit(threshold: float) -> float:
        """Defects found, and good and bad frames sorted; the variations count too, which steadies it."""
        sorting = [((scores <= threshold) == good)[kind].mean() for kind in (good, ~good) if kind.any()]
        straying = _LEAVING_USUAL * abs(threshold - _USUAL) / originals.sum()
        return f1(true, threshold, np.ones_like(originals)) + float(np.mean(sorting)) - straying

    threshold = round(float(max(_THRESHOLDS, key=merit)), 2)
    f1s = f1(true, threshold, originals), f1(labels == truths - 1, threshold, originals)
    return SecondLook(confirm, name, threshold, *f1s, scores[originals & good], scores[originals & ~good])
