"""The task `spectra`: one label for a spectrum, and the classes that accept it."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.inspection.classify import decided
from edge.messages import Verdict, not_inspected
from edge.models.base import softmax
from edge.models.committee import Committee
from edge.models.simca import Simca
from edge.spectra.grid import resampled
from edge.spectra.pretreatment import Pretreatment, centred
from edge.spectra.spectrum import Spectra

_BLOCK_VALUES = 2**17  # judged at a time, to stay in the cache
_FLAT = "the spectrum is flat: check the lamp and the probe"
_SATURATED = "the spectrum is saturated: check the reference and the exposure"


class Impressions(NamedTuple):
    """What some spectra look like, whichever classes pass."""

    sources: Sequence[str]
    probabilities: Array  # [n, classes]
    doubts: dict[int, str]  # by row
    errors: dict[int, str]


class Spectral(Struct, tag="spectra", tag_field="task", kw_only=True, frozen=True):
    """Class models say which classes a spectrum may be in. A committee, if there is one, says which is likeliest."""

    wavelengths_nm: np.ndarray
    pretreatment: Pretreatment  # for the class models
    simca: Simca
    committee: Committee | None = None
    sharpness: float = 1.0  # calibrates the distances where there is no committee
    least_odds: float = 0.0  # a class that is less likely than this, against the likeliest, is ruled out
    classes: tuple[str, ...]
    passing: tuple[str, ...]
    threshold: float = 0.5  # the highest score that passes

    def treated(self, spectra: Spectra) -> Array:
        """[n, m]: on the recipe's grid, and as the class models see them."""
        return self.pretreatment.applied(resampled(spectra, self.wavelengths_nm))

    def memberships(self, values: Array) -> tuple[Array, Array]:
        """Each class's probability, and whether it accepts, for raw values on the recipe's grid. Both [n, classes]."""
        distances = self.simca.distances(self.pretreatment.applied(values))
        if self.committee is None:
            scores = nearness(distances, self.sharpness)
        else:
            scores, is_within_reach = self.committee.scores(values, centred(values)[1], len(self.classes))
            distances[~is_within_reach] = np.inf
        probabilities = softmax(scores)
        return probabilities, accepting(distances, probabilities, self.least_odds)

    def impressions(self, spectra: Spectra) -> Iterator[Impressions]:
        """Block by block, in order."""
        values, step = resampled(spectra, self.wavelengths_nm), _BLOCK_VALUES // len(self.wavelengths_nm) + 1
        for start in range(0, len(values), step):
            block, sources = values[start : start + step], spectra.sources[start : start + step]
            with np.errstate(all="ignore"):
                probabilities, accepted = self.memberships(block)
                doubts = self._doubts(probabilities, accepted)
                faults = instrument_faults(block)
            errors = {}
            for row in np.flatnonzero(~np.isfinite(probabilities[:, 0])).tolist():
                if row in faults:
                    probabilities[row] = 1 / len(self.classes)
                else:
                    cause = "holds values that are missing, endless or huge; measure it again"
                    errors[row] = spectra.faults.get(start + row) or f"{sources[row]}: {cause}"
            yield Impressions(sources, probabilities, doubts | faults, errors)

    def decide(self, impressions: Impressions) -> list[Verdict]:
        sources, probabilities, doubts, errors = impressions
        scores = (probabilities @ [name not in self.passing for name in self.classes]).tolist()
        best, confidences = probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1).tolist()
        verdicts = [
            decided(self, source, self.classes[best[row]], confidences[row], scores[row], doubts.get(row))
            for row, source in enumerate(sources)
        ]
        for row, error in errors.items():
            verdicts[row] = not_inspected(sources[row], error)
        return verdicts

    def _doubts(self, probabilities: Array, accepted: Array) -> dict[int, str]:
        doubts, best = {}, probabilities.argmax(axis=1)
        for row in np.flatnonzero(~is_alone(accepted, best)).tolist():
            names, label = list(compress(self.classes, accepted[row].tolist())), self.classes[best[row]]
            if not names:
                doubts[row] = f"in no class: not like anything taught (nearest: {label})"
            else:
                doubts[row] = f"in several classes: {', '.join(names if label in names else [label, *names])}"
        return doubts


def nearness(distances: Array, sharpness: float = 1.0) -> Array:
    """Scores from distances alone. A class that alone accepts is ten times as likely as all others together."""
    return np.asarray(math.log(10 * distances.shape[1]) * (distances <= 1) - sharpness * np.log(distances + 1e-6))


def accepting(distances: Array, probabilities: Array, least_odds: float) -> Array:
    return np.asarray((distances <= 1) & (probabilities >= least_odds * probabilities.max(axis=1, keepdims=True)))


def is_alone(accepted: Array, best: Array) -> Array:
    """For each row, whether its best class accepts it and no other does."""
    return np.asarray((accepted.sum(axis=1) == 1) & (accepted.argmax(axis=1) == best))


def instrument_faults(values: Array) -> dict[int, str]:
    """The rows that are flat, or cut off at the top for a tenth of their length."""
    highest, length = values.max(axis=1, keepdims=True), values.shape[1]
    at_top = (values == highest).sum(axis=1)
    rows = np.flatnonzero(at_top >= min(length, max(5, length // 10))).tolist()
    return {row: _FLAT if at_top[row] == length else _SATURATED for row in rows if np.isfinite(values[row]).all()}
