"""The one maker of verdicts, for every command and for the daemon."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.files import printable
from edge.inspection.recipe import Recipe, read_recipe
from edge.messages import Verdict, not_inspected
from edge.picture import Picture


class Inspector:
    """Judges parts by a recipe. Any number of threads may share one."""

    def __init__(self, recipe: Recipe, name: str = "recipe") -> None:
        self.recipe = recipe
        self.name = name

    def inspect(self, bgr: Array) -> Verdict:
        """The verdict on uint8 pixels: BGR [h, w, 3] or grey [h, w]. Anything else gets the outcome `error`."""
        try:
            picture = Picture.from_bgr(bgr)
        except EdgeError as error:
            return not_inspected("array", str(error))
        return self.inspect_part(picture)

    def inspect_parts(self, parts: Iterable[Picture]) -> list[Verdict]:
        return [self.inspect_part(part) for part in parts]

    def inspect_part(self, part: Picture) -> Verdict:
        """Never raises: a part that cannot be read or judged gets the outcome `error`."""
        try:
            return self.recipe.model.judge(part)
        except EdgeError as error:
            return not_inspected(part.source, str(error))
        except Exception as error:  # one odd part must not stop the line
            return not_inspected(
                part.source, f"{part.source}: could not be inspected ({type(error).__name__}: {error})"
            )
        finally:
            part.release()

    def warm_up(self) -> None:
        """Load or compile every kernel now, so that the first real part is as quick as the rest."""
        noise = np.random.default_rng(0).integers(0, 64, (2100, 300, 3), np.uint8)
        noise[600:1500, 60:240] += 128
        for bgr in (noise, noise[900:1100, :, 0]):
            if (verdict := self.inspect(bgr)).outcome == "error":
                raise EdgeError(f"{self.name}: fails on a test picture ({verdict.reason}); teach it again")


def load_recipe(path: str | Path) -> Inspector:
    """Open a recipe file for inspection."""
    return Inspector(read_recipe(path), printable(Path(path).stem))
