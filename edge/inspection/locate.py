"""The task `locate`: each defect's place, size and name on a whole part."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.inspection.merging import found, worst_first
from edge.inspection.second_look import Opinion, first_look
from edge.messages import CLEAR, Outcome, Verdict
from edge.models.perceptron import Perceptron
from edge.picture import Picture
from edge.vision.fitness import Fitness
from edge.vision.framing import Framing
from edge.vision.overlay import overlay
from edge.vision.regions import defect_at

_FAINT = 0.01  # scales the score of a part with no suspect region, so that such parts still have an order


class Locate(Struct, tag="locate", tag_field="task", kw_only=True, frozen=True):
    """A perceptron marks suspect cells; a second look confirms and names each region of them."""

    classes: tuple[str, ...]  # the defects' names
    passing: tuple[str, ...]  # `clear`, and the defects that are allowed
    threshold: float  # a region is a defect when its confidence is over this
    framing: Framing
    fitness: Fitness
    net: Perceptron
    confirm: Opinion
    name: Opinion

    def judge(self, picture: Picture) -> Verdict:
        framed = self.framing.frame(picture)
        suspects = first_look(self.net, framed)
        confidences = self.confirm.chances(suspects.vectors, suspects.real)[:, 1]
        labels = [self.classes[kind] for kind in self.name.chances(suspects.vectors, suspects.kinds).argmax(axis=1)]
        if not np.isfinite(suspects.suspicion.sum() + confidences.sum()):
            raise ArithmeticError("its features are not numbers")
        score = part_score(float(suspects.suspicion.max()), confidences, labels, self.passing)
        defects = [
            defect_at(region, suspects.suspicion, region.peak / 2, framed, label, confidence)
            for region, label, confidence in zip(suspects.regions, labels, confidences.tolist(), strict=True)
            if confidence > self.threshold
        ]
        defects = worst_first(defects, self.passing)
        failing = [defect for defect in defects if defect.label not in self.passing]

        outcome: Outcome = "unsure"
        if reason := self.fitness.fault(framed):
            pass
        elif failing:
            outcome, reason = "reject", found(failing)
        elif score > self.threshold:
            reason = "too close to call: no defect stands out, but the threshold is stricter than that"
        else:
            outcome = "pass"
        return Verdict(
            source=picture.source,
            outcome=outcome,
            reason=reason,
            label=defects[0].label if defects else CLEAR,
            confidence=defects[0].confidence if defects else 1 - score,
            score=score,
            box=framed.box,
            defects=defects,
        )

    def draw(self, picture: Picture, verdict: Verdict) -> Array:
        return overlay(picture, verdict)


def part_score(most_suspicion: float, confidences: Array, labels: Sequence[str], passing: Collection[str]) -> float:
    """The confidence of the surest region that would not pass."""
    failing = [confidence for confidence, label in zip(confidences, labels, strict=True) if label not in passing]
    return float(max([_FAINT * most_suspicion, *failing]))
