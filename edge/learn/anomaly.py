"""From good parts alone to an `anomaly` recipe."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError, WrongCallError
from edge.inspection.anomaly import Anomaly, Scale, Surface
from edge.inspection.recipe import Recipe, TaughtOn
from edge.learn.advice import listed
from edge.learn.good_parts import GoodPart, Survey, good_parts, survey
from edge.learn.metrics import wilson
from edge.learn.progress import Progress, silent, worked
from edge.learn.teach import Taught
from edge.learn.tuning import tuned
from edge.messages import CLEAR
from edge.models.gaussian import Gaussian
from edge.models.perceptron import Perceptron
from edge.models.spread import Spread
from edge.models.tradeoff import Aim, Tradeoff
from edge.picture import Picture
from edge.vision.fitness import Fitness
from edge.vision.framing import Framing

FOLDS = 5
_ENOUGH_PICTURES = 20
# In standard deviations of the held-out scores above their median, both of which a few bad parts hardly move.
_THRESHOLD_AT, _SUSPECT_AT = 1.75, 3.5
# A very even product would otherwise be rejected for what nobody can see.
_LEAST_ODDNESS_WIDTH, _LEAST_SIZE_WIDTH = 0.15, 0.03
_MOSTLY = 0.8


class _Trial(NamedTuple):
    """How each part fared with a model that was taught without it."""

    scale: Scale
    scores: Array  # infinite where there is a fault
    faults: list[str | None]

    @property
    def suspect(self) -> Array:
        return self.scores > self.scale.score_at(_SUSPECT_AT)


def teach_anomaly(pictures: Sequence[Picture], progress: Progress = silent, aim: Aim | None = None) -> Taught:
    """Every picture is taken as a good part. Those that do not look it are named, and count as good parts lost."""
    if aim and aim.purity:
        raise WrongCallError("--purity needs bad parts to judge by, and anomaly is taught with none; use --lose")
    found = survey(pictures, progress)
    if len(found.pictures) < FOLDS:
        example = f" (unreadable: {listed(found.unreadable, 1)})" if found.unreadable else ""
        raise EdgeError(
            f"there are too few readable, different pictures of good parts: {len(found.pictures)}{example}; "
            f"give {FOLDS} at least, better {_ENOUGH_PICTURES} to 50"
        )
    framing = Framing.of(found.glances)
    parts = good_parts(found.pictures, framing, progress)
    trial = _cross_validate(parts, np.ones(len(parts), bool), framing, "Scoring each part by the others", progress)
    if trial.suspect.any():  # a bad part teaches that its like is usual, and so may hide a second one
        trial = _cross_validate(parts, ~trial.suspect, framing, "Scoring again, without the odd ones", progress)

    trusted = [part for part, suspect in zip(parts, trial.suspect, strict=True) if not suspect]
    model = Anomaly(
        framing=framing,
        fitness=Fitness.of([part.signs for part in trusted]),
        surface=_surface(trusted),
        scale=trial.scale,
        threshold=trial.scale.score_at(_THRESHOLD_AT),
    )
    recipe = Recipe(model=model, taught_on=TaughtOn.now({CLEAR: len(parts)}, {}), tradeoff=Tradeoff.of(trial.scores))
    if aim:
        recipe = recipe.expecting(aim.incoming) if aim.lose is None else tuned(recipe, aim)
    threshold = recipe.model.threshold
    return Taught(recipe, found.unreadable, _advice(found, trial, threshold), _summary(trial.scores, threshold))


def _cross_validate(
    parts: Sequence[GoodPart], trusted: Array, framing: Framing, stage: str, progress: Progress
) -> _Trial:
    # Runs of neighbours, since pictures that follow each other often show one board or one batch.
    folds = np.arange(len(parts)) * FOLDS // len(parts)

    def held_out(fold: int) -> list[tuple[float, str | None]]:
        others = [parts[index] for index in np.flatnonzero(trusted & (folds != fold)).tolist()]
        surface, fitness = _surface(others), Fitness.of([part.signs for part in others])
        results = []
        for index in np.flatnonzero(folds == fold).tolist():
            framed = framing.frame(parts[index].picture)
            parts[index].picture.release()
            results.append((float(surface.oddness(framed).max()), fitness.fault(framed)))
        return results

    peaks, faults = zip(
        *(each for fold in worked(held_out, range(FOLDS), stage, progress) for each in fold), strict=True
    )
    whole = np.mean([part.whole for part in parts]) >= _MOSTLY
    sizes = np.transpose([part.proportions for part in parts]) if whole else ()
    scale = Scale(
        Spread.of(np.array(peaks), _LEAST_ODDNESS_WIDTH), tuple(Spread.of(side, _LEAST_SIZE_WIDTH) for side in sizes)
    )
    scores = [
        np.inf if fault else max(peak / scale.peaks.middle, scale.size_score(part.proportions))
        for part, peak, fault in zip(parts, peaks, faults, strict=True)
    ]
    trial = _Trial(scale, np.array(scores), list(faults))
    if 2 * trial.suspect.sum() > len(parts) or not scale.peaks.middle > 0:
        examples = listed(_suspects([part.picture for part in parts], trial), 2)
        raise EdgeError(
            f"the pictures have too little in common to teach from: {examples}; "
            "give good parts of one product, in one light"
        )
    return trial


def _surface(parts: Sequence[GoodPart]) -> Surface:
    sound, blemished = [part.sound for part in parts], [part.blemished for part in parts]
    labels = np.repeat((0, 1), (sum(map(len, sound)), sum(map(len, blemished))))
    # So much noise keeps the net from learning how the blemishes were made.
    net = Perceptron.fit(np.vstack(sound + blemished), labels, 2, steps=1000, noise=0.8, hidden=(16, 8))
    return Surface(Gaussian.fit(np.vstack([part.plain for part in parts])), net)


def _suspects(pictures: Sequence[Picture], trial: _Trial) -> list[str]:
    """The oddest first."""
    return [
        f"{pictures[index].source} ({trial.faults[index] or f'score {trial.scores[index]:.1f}'})"
        for index in np.argsort(-trial.scores, kind="stable")[: trial.suspect.sum()]
    ]


def _advice(found: Survey, trial: _Trial, threshold: float) -> list[str]:
    advice = []
    if suspects := _suspects(found.pictures, trial):
        advice.append(f"these do not look good; look at them, and remove any that are bad: {listed(suspects, 10)}")
    if passed := int((trial.scores[trial.suspect] <= threshold).sum()):
        advice.append(f"the threshold lets {passed} of them pass; if they are bad, remove them or raise --lose")
    if len(found.pictures) < _ENOUGH_PICTURES:
        advice.append(f"few different pictures ({len(found.pictures)}); give {_ENOUGH_PICTURES} to 50 good parts")
    if found.copies:
        advice.append(f"copies teach nothing new, and count as one picture; remove them: {listed(found.copies, 2)}")
    return advice


def _summary(scores: Array, threshold: float) -> list[str]:
    count, lost = len(scores), int((scores > threshold).sum())
    return [
        f"All {count} pictures are taken as good parts; scored by the others, {lost} of them would not pass",
        f"{count} parts can vouch only for a false-reject rate under {wilson(lost / count, count)[1]:.0%}",
    ]
