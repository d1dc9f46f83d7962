"""Teaches the starter recipe: `python -m benchmarks.softwood DATA` writes edge/recipes/softwood.recipe."""

import sys
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs

from edge.files import STARTERS
from edge.inspection.recipe import save_recipe
from edge.learn.annotations import read_marked
from edge.learn.locate import teach_locator
from edge.learn.marked import Marked, MarkedSet, Marks
from edge.picture import Picture

SQUARE = 1.7  # the stretch along the grain that makes the source's pixels square
CREDIT = "Taught on pictures and labels by Kodytek, Bodzas and Bilik, F1000Research 10:581 (CC BY 4.0)"


def stretched(frame, stretch, gains=(1, 1, 1)):
    """A marked frame as a camera with other pixels, and another white balance, would see it."""
    bgr = cv2.resize(frame.picture.read(), None, fx=1, fy=stretch, interpolation=cv2.INTER_CUBIC)
    frame.picture.release()

    def marks():
        mask, defects = frame.marks()
        boxes = [(kind, (x, round(y * stretch), wide, round(high * stretch))) for kind, (x, y, wide, high) in defects]
        return Marks(cv2.resize(mask, bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT), boxes)

    return Marked(Picture.from_bgr(cv2.transform(bgr, np.diag(gains).astype(float))), marks)


def main(data):
    """Half of the frames get about square pixels, and all another white balance, as users' cameras have."""
    marked, rng = read_marked(data / "wood-boards" / "train"), np.random.default_rng(0)
    frames = [
        stretched(
            frame,
            1 if number % 2 else rng.uniform(1.3, 1.1 * SQUARE),
            rng.uniform((0.75, 0.88, 0.9), (1.3, 1.05, 1.05)),
        )
        for number, frame in enumerate(marked.frames)
    ]
    taught = teach_locator(MarkedSet(marked.classes, frames))
    print(*taught.summary, sep="\n")
    recipe = structs.replace(taught.recipe, taught_on=structs.replace(taught.recipe.taught_on, credit=CREDIT))
    save_recipe(recipe, STARTERS / "softwood.recipe")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
