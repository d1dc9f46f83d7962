"""From good parts alone to an `anomaly` recipe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from edge.errors import EdgeError
from edge.inspection.anomaly import Anomaly
from edge.inspection.recipe import Recipe, TaughtOn
from edge.learn.progress import Progress, counted, silent
from edge.learn.tuning import tuned
from edge.models.gaussian import Gaussian
from edge.models.tradeoff import Aim, Tradeoff
from edge.picture import Picture
from edge.vision.cells import cell_features
from edge.vision.fitness import Fitness, signs
from edge.vision.framing import Framing, Glance

FOLDS = 5


@dataclass(frozen=True)
class TaughtAnomaly:
    recipe: Recipe
    unreadable: list[str]
    advice: list[str]  # what in the pictures will hurt
    summary: list[str]  # what was assumed, and what the pictures can vouch for


def teach_anomaly(pictures: Sequence[Picture], progress: Progress = silent, aim: Aim | None = None) -> TaughtAnomaly:
    """Every picture is taken as a good part."""
    glances, readable, unreadable = [], [], []
    for picture in counted(pictures, len(pictures), "Finding the parts", progress):
        try:
            glances.append(Glance.at(picture))
            readable.append(picture)
        except EdgeError as error:
            unreadable.append(str(error))
        picture.release()
    if len(readable) < FOLDS:
        raise EdgeError(f"there are {len(readable)} readable pictures of good parts; give {FOLDS} at least, better 50")
    framing, rng = Framing.of(glances), np.random.default_rng(0)
    cells, taught_signs = [], []
    for picture in readable:
        framed = framing.frame(picture)
        picture.release()
        cells.append(rng.choice(cell_features(framed)[:, framed.interior > 0].T, 100_000 // len(readable)))
        taught_signs.append(signs(framed))
    model = Anomaly(
        framing=framing, fitness=Fitness.of(taught_signs), usual=Gaussian.fit(np.vstack(cells)), threshold=1
    )
    scores = []
    for fold in range(FOLDS):
        rest = [each for index, each in enumerate(cells) if index % FOLDS != fold]
        without = structs.replace(model, usual=Gaussian.fit(np.vstack(rest)))
        for picture in readable[fold::FOLDS]:
            scores.append(without.cell_scores(framing.frame(picture)).max())
            picture.release()
    taught_on = TaughtOn.now({"clear": len(readable)}, {})
    recipe = Recipe(model=model, taught_on=taught_on, tradeoff=Tradeoff.of(np.array(scores)))
    summary = [f"All {len(readable)} pictures are taken as good parts"]
    return TaughtAnomaly(tuned(recipe, aim or Aim(lose=0.1)), unreadable, [], summary)
