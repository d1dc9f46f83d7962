"""Escapes against false rejects, for any task whose parts pass when their score is at most a threshold."""

import math
from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.errors import WrongCallError

_MOST_SCORES = 4096  # of each kind


class Aim(Struct, kw_only=True, frozen=True):
    """What the user asks for, in shares: a `purity` of what passes, or the good parts that they can `lose`."""

    purity: float | None = None
    lose: float | None = None
    incoming: float | None = None  # the share of bad parts on the line; None for as many as were taught


class Point(Struct, frozen=True):
    """What one threshold does. A share is None where there are no parts to take it from."""

    threshold: float
    escapes: float | None
    false_rejects: float
    purity: float | None


class Tradeoff(Struct, kw_only=True, frozen=True):
    """Scores of parts that the model was not taught with. A part that no threshold would pass scores infinity."""

    good: np.ndarray  # sorted; of very many, evenly spaced ranks
    bad: np.ndarray
    good_count: int
    bad_count: int
    unsure: float = 0.0  # the share of good parts that is lost whatever their score

    @classmethod
    def of(cls, good: Array, bad: Array | None = None, unsure: float = 0.0) -> Self:
        """There must be good parts; bad ones may be absent."""
        bad = np.empty(0) if bad is None else bad
        return cls(good=_thinned(good), bad=_thinned(bad), good_count=len(good), bad_count=len(bad), unsure=unsure)

    def incoming(self, given: float | None = None) -> float:
        """The share of bad parts on the line: as given, or as among these scores."""
        return self.bad_count / (self.good_count + self.bad_count) if given is None else given

    def at(self, threshold: float, incoming: float | None = None) -> Point:
        kept = (1 - self.unsure) * _share_up_to(self.good, threshold)
        if not self.bad_count:
            return Point(threshold, None, 1 - kept, None)
        escapes = _share_up_to(self.bad, threshold)
        return Point(threshold, escapes, 1 - kept, purity(escapes, 1 - kept, self.incoming(incoming)))

    def curve(self, threshold: float, incoming: float | None = None) -> list[Point]:
        """A few points from strict to lenient, `threshold` among them."""
        losses = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
        cuts, passable = self._cuts(), self._passable()
        scores = [passable[math.ceil((1 - loss) * len(passable)) - 1] for loss in losses if len(passable)]
        chosen = {threshold, *(float(cuts[np.searchsorted(cuts, score)]) for score in scores)}
        return [self.at(each, incoming) for each in sorted(chosen)]

    def threshold_for(self, aim: Aim) -> float:
        """The threshold that meets `aim`, or else comes nearest to it."""
        if aim.lose is not None:
            # A new part is as likely to fall in any of the n + 1 gaps between n scores.
            rank = math.ceil((len(self.good) + 1) * (1 - aim.lose) / (1 - self.unsure) - 1e-9)
            passable = self._passable()
            return float(passable[min(max(rank, 1), len(passable)) - 1] if len(passable) else self._cuts()[0])
        if not self.bad_count:
            raise WrongCallError("--purity needs bad parts to judge by, and none were taught; use --lose")
        points = [self.at(float(cut), aim.incoming) for cut in self._cuts()]
        # Of equal points `max` keeps the first, which is the strictest.
        return max(points, key=lambda point: (min(point.purity or 0, aim.purity or 0), -point.false_rejects)).threshold

    def _passable(self) -> Array:
        return self.good[np.isfinite(self.good)]

    def _cuts(self) -> Array:
        """A threshold just above each score: half-way to the next."""
        scores = np.unique(np.concatenate([self.good, self.bad]))
        scores = scores[np.isfinite(scores)]
        return np.concatenate([(scores[:-1] + scores[1:]) / 2, scores[-1:]]) if len(scores) else np.zeros(1)


def purity(escapes: float, false_rejects: float, incoming: float) -> float | None:
    """The share of good parts in what passes; None if nothing does."""
    good, bad = (1 - incoming) * (1 - false_rejects), incoming * escapes
    return good / (good + bad) if good + bad else None


def _share_up_to(scores: Array, threshold: float) -> float:
    return int(scores.searchsorted(threshold, "right")) / len(scores)


def _thinned(scores: Array) -> Array:
    ranks = np.linspace(0, len(scores) - 1, min(len(scores), _MOST_SCORES)).round().astype(int)
    return np.sort(np.asarray(scores, np.float64))[ranks]
