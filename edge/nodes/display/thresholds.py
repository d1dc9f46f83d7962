"""What another reject threshold would have done, and the recipe that has it."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from edge.errors import EdgeError
from edge.inspection.recipe import Recipe, read_recipe, save_recipe
from edge.models.tradeoff import Aim

_TAIL = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005)  # a classifier's scores crowd at both ends
_CHANCES = (*_TAIL, *(step / 100 for step in range(1, 100)), *(1 - each for each in _TAIL))


class Stop(Struct):
    """A place for the slider. Its shares are cross-validated, and None where the recipe has no such parts."""

    threshold: float
    escapes: float | None
    false_rejects: float | None


class Scored(Struct, array_like=True):
    id: int
    score: float
    has_photo: bool


class Outlook(Struct):
    """A part changes sides when the threshold moves past its score."""

    threshold: float
    stops: list[Stop]
    taught_good: int
    taught_bad: int
    looked_at: int
    parts: list[Scored]
    unsure_scores: list[float]  # the archive's index does not tell whether their score was the reason


def outlook(recipe: Recipe, recent: Iterable[tuple[int, float, str, bool]], graded: bool) -> Outlook:
    """`recent` holds id, score, outcome and whether it has a photo."""
    tradeoff, threshold = recipe.tradeoff, recipe.model.threshold
    stops = []
    for place in sorted({threshold, *_places(recipe)}):
        point = tradeoff and tradeoff.at(place)
        stops.append(Stop(place, point.escapes, point.false_rejects) if point else Stop(place, None, None))
    judged = [row for row in recent if row[2] != "error"]
    # Rules reject a part for its class, whatever its score.
    movable = ("pass",) if graded and recipe.task in ("classify", "spectra") else ("pass", "reject")
    return Outlook(
        threshold,
        stops,
        tradeoff.good_count if tradeoff else 0,
        tradeoff.bad_count if tradeoff else 0,
        len(judged),
        [Scored(entry, score, bool(has_photo)) for entry, score, outcome, has_photo in judged if outcome in movable],
        [score for _, score, outcome, _ in judged if outcome == "unsure"],
    )


def can_be_moved(recipe: Recipe) -> bool:
    return recipe.task in ("locate", "anomaly") or bool(recipe.passing)


def write_with_threshold(source: Path, threshold: float, target: Path) -> None:
    recipe = read_recipe(source)
    most = math.inf if recipe.task == "anomaly" else 1
    if not 0 < threshold < most:
        raise EdgeError(f"a threshold of {threshold:g} would pass all parts or none; choose one on the slider")
    unaimed = structs.replace(recipe, aim=Aim(incoming=recipe.aim.incoming))  # it no longer meets a purity or a loss
    save_recipe(unaimed.with_threshold(threshold), target)


def _places(recipe: Recipe) -> Iterable[float]:
    if recipe.task != "anomaly":
        return _CHANCES
    most = 2 * max(recipe.model.threshold, 1.5)  # the usual good part scores 1
    return (float(f"{place:.3g}") for place in np.geomspace(0.7, most, 100))
