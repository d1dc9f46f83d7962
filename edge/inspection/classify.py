"""The task `classify`: one label for the part."""

from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.inspection.method import Method
from edge.inspection.samples import Samples
from edge.messages import Box, Outcome, Verdict
from edge.models.base import softmax
from edge.models.likeness import Likeness
from edge.picture import Picture
from edge.vision.overlay import overlay
from edge.vision.quality import contrast


class Impression(NamedTuple):
    """What a part looks like, whichever classes pass."""

    probabilities: Array
    fault: str | None


class Classify(Struct, tag="classify", tag_field="task", kw_only=True, frozen=True):
    """A taught method, and what turns its scores into an outcome."""

    method: Method
    classes: tuple[str, ...]
    passing: tuple[str, ...]
    sharpness: float  # calibrates the classifier's scores
    threshold: float = 0.5  # the highest score that passes
    likenesses: tuple[Likeness, ...]  # one for each class
    blank_below: float
    samples: Samples

    def judge(self, picture: Picture) -> Verdict:
        return self.decide(picture, self.impression(picture))

    def impression(self, picture: Picture) -> Impression:
        view = self.method.view(*self.method.read(picture))
        vector = self.method.describe(view)[None]
        scores = self.method.classifier.scores(vector)[0]
        probabilities = softmax(scores * self.sharpness)
        best = int(probabilities.argmax())
        strangeness = float(self.likenesses[best].strangeness(vector)[0])
        if not np.isfinite(probabilities.sum() + strangeness):
            raise ArithmeticError("its features are not numbers")
        fault = None
        if contrast(view.bgr) < self.blank_below:
            fault = "the picture is blank: check the light and the lens"
        elif strangeness > 1 or not self.method.classifier.recognises(scores):
            fault = f"not like anything taught (nearest: {self.classes[best]})"
        return Impression(probabilities, fault)

    def decide(self, picture: Picture, impression: Impression) -> Verdict:
        probabilities, best = impression.probabilities, int(impression.probabilities.argmax())
        score = float(probabilities @ [name not in self.passing for name in self.classes])
        confidence = float(probabilities[best])
        return decided(self, picture.source, self.classes[best], confidence, score, impression.fault, picture.box)

    def draw(self, picture: Picture, verdict: Verdict) -> Array:
        return overlay(picture, verdict, self.method.view(*self.method.read(picture)).mask)


class Sorter(Protocol):
    """A model that passes some of its classes."""

    @property
    def passing(self) -> tuple[str, ...]: ...

    @property
    def threshold(self) -> float: ...


def decided(
    model: Sorter, source: str, label: str, confidence: float, score: float, fault: str | None, box: Box | None = None
) -> Verdict:
    """The verdict on a part with one label. `score` is the chance of a class that does not pass."""
    outcome: Outcome = "unsure"
    score = min(1.0, score)
    if reason := fault:
        pass
    elif score <= model.threshold and model.passing:
        outcome, reason = "pass", None
    elif label in model.passing:
        reason = f"too close to call: {label}, but {score:.0%} likely to be defective"
    else:
        outcome, reason = "reject", f"{label} does not pass"
    return Verdict(
        source=source, outcome=outcome, reason=reason, label=label, confidence=confidence, score=score, box=box
    )
