"""Setting a recipe's threshold in the user's terms, and saying what that costs."""

import math
import sys

from msgspec import structs

from edge.errors import WrongCallError
from edge.inspection.recipe import Recipe
from edge.learn.metrics import percent, wilson
from edge.models.tradeoff import Aim, Tradeoff, purity

NOTHING_PASSES = "no class passes, so there is nothing to trade; name the good classes with `edge train --pass`"


def tuned(recipe: Recipe, aim: Aim) -> Recipe:
    """An aim that names no incoming share keeps the recipe's."""
    recipe = structs.replace(recipe, aim=aim).expecting(aim.incoming or recipe.aim.incoming)
    return recipe.with_threshold(tradeoff_of(recipe).threshold_for(recipe.aim))


def tradeoff_of(recipe: Recipe) -> Tradeoff:
    if recipe.tradeoff is None:
        raise WrongCallError("the recipe holds no scores; teach it again" if recipe.passing else NOTHING_PASSES)
    return recipe.tradeoff


def expected_cost(recipe: Recipe) -> list[str]:
    """What the recipe's threshold did to held-out pictures, in sentences with 95% intervals."""
    if (tradeoff := recipe.tradeoff) is None:
        return []
    point = tradeoff.at(recipe.model.threshold, recipe.aim.incoming)
    lost = percent(point.false_rejects, wilson(point.false_rejects, tradeoff.good_count))
    unsure = f", counting about {floor:.1%} as unsure" if (floor := _always_lost(tradeoff)) else ""
    lines = [f"At threshold {point.threshold:.3g}, expect to lose {lost} of good parts{unsure}"]
    if point.escapes is not None:
        interval, incoming = wilson(point.escapes, tradeoff.bad_count), tradeoff.incoming(recipe.aim.incoming)
        lowest = purity(interval[1], point.false_rejects, incoming)
        origin = " (as taught; set it with --incoming)" if recipe.aim.incoming is None else ""
        lines += [
            f"Expect {percent(point.escapes, interval)} of bad parts to pass",
            f"Expect a purity of {percent(point.purity)}, perhaps only {percent(lowest)}, "
            f"if {incoming:.1%} come in bad{origin}",
        ]
    return [*lines, "That holds for parts like those taught; check it on another batch with `edge evaluate`"]


def doubts(recipe: Recipe) -> list[str]:
    """Why the recipe's aim may not be met, each with its cure."""
    if (tradeoff := recipe.tradeoff) is None:
        return []
    aim, parts = recipe.aim, "spectra" if recipe.task == "spectra" else "pictures"
    point = tradeoff.at(recipe.model.threshold, aim.incoming)
    if aim.lose is not None:
        asked = f"a loss of {100 * aim.lose:g}%"
        if aim.lose <= (floor := _always_lost(tradeoff)) + 1e-9:
            return [f"{asked} is out of reach: about {floor:.1%} are unsure at any threshold; allow more"]
        return _too_few(tradeoff.good_count, f"good {parts}", 1 - (1 - aim.lose) / (1 - tradeoff.unsure), asked)
    if aim.purity is None:
        return []
    asked = f"a purity of {100 * aim.purity:g}%"
    if (point.purity or 0) < aim.purity:
        return [f"{asked} is out of reach, so the purest threshold is set; check the labels, or ask for less"]
    incoming = tradeoff.incoming(aim.incoming)
    allowed_escapes = (1 / aim.purity - 1) * (1 / incoming - 1) * (1 - point.false_rejects)
    return _too_few(tradeoff.bad_count, f"bad {parts}", allowed_escapes, asked)


def _always_lost(tradeoff: Tradeoff) -> float:
    return tradeoff.at(sys.float_info.max).false_rejects


def _too_few(count: int, kind: str, allowed_share: float, asked: str) -> list[str]:
    """Even with none wrong, it takes this many pictures to be 95% sure that at most `allowed_share` are."""
    needed = math.ceil(math.log(0.05) / math.log1p(-allowed_share)) if allowed_share < 1 else 0
    if count >= needed:
        return []
    return [f"{count} {kind} cannot vouch for {asked}; that takes {needed:,} at least, so teach with more"]
