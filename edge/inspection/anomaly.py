"""The task `anomaly`: how much, and where, a part differs from the good ones that were taught."""

import math

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.messages import Outcome, Verdict
from edge.models.gaussian import Gaussian
from edge.picture import Picture
from edge.vision.cells import cell_features
from edge.vision.fitness import Fitness
from edge.vision.framed import Framed
from edge.vision.framing import Framing
from edge.vision.overlay import overlay
from edge.vision.regions import defect_at, suspect_regions


class Anomaly(Struct, tag="anomaly", tag_field="task", kw_only=True, frozen=True):
    framing: Framing
    fitness: Fitness
    usual: Gaussian
    threshold: float  # the highest score that passes

    @property
    def passing(self) -> tuple[str, ...]:
        return ("clear",)

    def judge(self, picture: Picture) -> Verdict:
        framed = self.framing.frame(picture)
        scores = self.cell_scores(framed)
        score = float(scores.max())
        if not math.isfinite(score):
            raise ArithmeticError("its features are not numbers")
        level = 0.8 * self.threshold
        defects = [
            defect_at(region, scores, level, framed, "anomaly", self._sureness(region.peak))
            for region in suspect_regions(scores, level, self.threshold)
        ]
        outcome: Outcome = "unsure"
        if not (reason := self.fitness.fault(framed)):
            outcome, reason = ("pass", None) if score <= self.threshold else ("reject", "differs from the good parts")
        return Verdict(
            source=picture.source,
            outcome=outcome,
            reason=reason,
            label="clear" if score <= self.threshold else "anomaly",
            confidence=self._sureness(score),
            score=score,
            box=framed.box,
            defects=defects,
        )

    def heat_map(self, picture: Picture, size: tuple[int, int] | None = None) -> Array:
        """float32 [h, w] in the units of `score`, at the input's size or at this width and height."""
        framed = self.framing.frame(picture)
        return framed.cells_to_input(self.cell_scores(framed), size or picture.size)

    def draw(self, picture: Picture, verdict: Verdict) -> Array:
        return overlay(picture, verdict, heat=lambda size: self.heat_map(picture, size) / self.threshold - 0.5)

    def cell_scores(self, framed: Framed) -> Array:
        features = cell_features(framed)
        distances = self.usual.distances(features.reshape(len(features), -1)).reshape(features.shape[1:])
        return np.sqrt(cv2.GaussianBlur(distances * framed.interior, (5, 5), 0))

    def _sureness(self, score: float) -> float:
        low, high = sorted((score, self.threshold))
        return 1 - 0.5 * (low / high) ** 4 if high > 0 else 0.5
