"""The task `anomaly`: how much, and where, a part differs from the good ones that were taught."""

import math

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.messages import CLEAR, Defect, Outcome, Verdict
from edge.models.gaussian import Gaussian
from edge.models.perceptron import Perceptron
from edge.models.spread import Spread
from edge.picture import Picture
from edge.vision.cells import cell_features
from edge.vision.fitness import Fitness
from edge.vision.framed import Framed
from edge.vision.framing import Framing
from edge.vision.overlay import overlay
from edge.vision.proportions import proportions
from edge.vision.regions import defect_at, suspect_regions

_SURELY_SOUND = -4.0  # the net's log odds of a blemish, under which its opinion adds nothing
_NET_WEIGHT = 0.25
_OF_THRESHOLD, _OF_PEAK = 0.85, 0.55  # a defect is outlined at the higher; smoothing would bloat a strong one
_COLD, _HOT = 0.8, 2.4  # the scores at the ends of the heat map's colours


class Surface(Struct, frozen=True):
    """Two opinions on each cell. The net is the sharper; the Gaussian also sees what no made-up blemish resembles."""

    usual: Gaussian
    blemishes: Perceptron

    def oddness(self, framed: Framed) -> Array:
        """float32 [rows, columns], 0 or more."""
        features, inside = cell_features(framed), framed.interior
        sound, blemished = self.blemishes.probabilities(features.reshape(len(features), -1), inside)
        odds = np.maximum(np.log(blemished / sound + 1e-30) - _SURELY_SOUND, 0).reshape(inside.shape)
        # The distances are smoothed so widely that every other cell is enough, at a quarter of the cost.
        sparse = features[:, ::2, ::2]
        distances = self.usual.distances(sparse.reshape(len(features), -1)).reshape(sparse.shape[1:])
        rarity = cv2.resize(np.log1p(cv2.GaussianBlur(distances * inside[::2, ::2], (0, 0), 1)), inside.shape[::-1])
        # Shadows, bevels and bits of belt make the edge of every part odd, so it counts for about half.
        trust = cv2.blur(inside.astype(np.float32), (9, 9)) * framed.part
        return (rarity + _NET_WEIGHT * cv2.GaussianBlur(odds * inside, (0, 0), 0.8)) * trust


class Scale(Struct, frozen=True):
    """Turns oddness and size into scores, of which the usual good part has 1."""

    peaks: Spread  # of the good parts' highest oddness
    proportions: tuple[Spread, ...]  # empty where the parts overflow the frame, so that their size is unknown

    def score_at(self, widths: float) -> float:
        """The score that lies so many of the good parts' standard deviations above the usual one."""
        return 1 + widths * self.peaks.width / self.peaks.middle

    def size_score(self, measured: Array) -> float:
        offsets = [abs(usual.widths_above(value)) for usual, value in zip(self.proportions, measured, strict=False)]
        # The larger of two offsets is about 1 for the usual part.
        return self.score_at(float(max(offsets)) - 1) if offsets else 0


class Anomaly(Struct, tag="anomaly", tag_field="task", kw_only=True, frozen=True):
    """What good parts look like, and how far from that a part may be."""

    framing: Framing
    fitness: Fitness
    surface: Surface
    scale: Scale
    threshold: float  # the highest score that passes

    @property
    def passing(self) -> tuple[str, ...]:
        return (CLEAR,)

    def judge(self, picture: Picture) -> Verdict:
        framed = self.framing.frame(picture)
        scores = self._cell_scores(framed)
        surface_score, size_score = float(scores.max()), self.scale.size_score(proportions(framed.part))
        if not math.isfinite(surface_score + size_score):
            raise ArithmeticError("its features are not numbers")
        score = max(surface_score, size_score)
        if surface_score <= self.threshold < size_score:
            scores = framed.part * np.float32(size_score)  # the whole part is the defect

        outcome: Outcome = "reject"
        if reason := self.fitness.fault(framed):
            outcome = "unsure"
        elif score <= self.threshold:
            outcome = "pass"
        else:
            reason = f"its {'size or shape' if size_score > surface_score else 'surface'} differs from the good parts"
        return Verdict(
            source=picture.source,
            outcome=outcome,
            reason=reason,
            label=CLEAR if score <= self.threshold else "anomaly",
            confidence=self._confidence(score),
            score=score,
            box=framed.box,
            defects=self._defects(scores, framed) if score > self.threshold else [],
        )

    def heat_map(self, picture: Picture, size: tuple[int, int] | None = None) -> Array:
        """The surface's score at each pixel: float32 [h, w], at the input's size or at this width and height."""
        framed = self.framing.frame(picture)
        return framed.cells_to_input(self._cell_scores(framed), size or picture.size)

    def draw(self, picture: Picture, verdict: Verdict) -> Array:
        return overlay(picture, verdict, heat=lambda size: (self.heat_map(picture, size) - _COLD) / (_HOT - _COLD))

    def _cell_scores(self, framed: Framed) -> Array:
        return self.surface.oddness(framed) / np.float32(self.scale.peaks.middle)

    def _defects(self, scores: Array, framed: Framed) -> list[Defect]:
        low = _OF_THRESHOLD * self.threshold
        return [
            defect_at(found, scores, max(low, _OF_PEAK * found.peak), framed, "anomaly", self._confidence(found.peak))
            for found in suspect_regions(scores, low, self.threshold)
        ]

    def _confidence(self, score: float) -> float:
        """From 0.5 at the threshold towards 1 on either side. It is no probability: no bad part was seen."""
        margin = abs(score - self.threshold) * self.scale.peaks.middle / self.scale.peaks.width
        return 1 / (1 + math.exp(-margin))
