"""The one maker of verdicts, for every command and for the daemon."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.config import Config
from edge.config.grading import GradingConfig
from edge.errors import EdgeError, WrongCallError
from edge.files import printable
from edge.inspection.classify import Classify
from edge.inspection.grading import NO_SCALE, Grading
from edge.inspection.merging import merged, shifted
from edge.inspection.recipe import Recipe, read_recipe
from edge.messages import Box, Verdict, not_inspected
from edge.picture import Picture
from edge.vision.split import Cutout


class Inspector:
    """Judges parts by a recipe, and grades them by rules. Any number of threads may share one."""

    def __init__(
        self,
        recipe: Recipe,
        name: str = "recipe",
        grading: GradingConfig | None = None,
        mm_per_pixel: float | None = None,
    ) -> None:
        """`mm_per_pixel` is for pictures that do not know their own."""
        self.recipe, self.name, self.mm_per_pixel = recipe, name, mm_per_pixel
        self.rules = grading
        self.grading = Grading(grading, recipe.model) if grading and grading.rules else None
        self._taught = model = recipe.model
        self._framing = None if isinstance(model, Classify) else model.framing
        if self.grading and isinstance(model, Classify):
            # The score is the chance of a class that does not pass, and the rules say which those are.
            self.recipe = structs.replace(recipe, model=structs.replace(model, passing=self.grading.passing_classes))

    def inspect(self, bgr: Array) -> Verdict:
        """The verdict on uint8 pixels: BGR [h, w, 3] or grey [h, w]. Anything else gets the outcome `error`."""
        try:
            picture = Picture.from_bgr(bgr)
        except EdgeError as error:
            return not_inspected("array", str(error))
        return self.inspect_part(picture)

    def inspect_part(self, part: Picture, graded: bool = True) -> Verdict:
        """Never raises: a part that cannot be read or judged gets the outcome `error`.

        A picture without a scale is given the station's or, if the rules need one, the recipe's.
        """
        try:
            part.mm_per_pixel = part.mm_per_pixel or self.mm_per_pixel or self._taught_scale(part)
            verdict = _doubted(self._judge(part), part.doubt)
            if graded and self.grading:
                return self.grading.graded(verdict, part.mm_per_pixel, self.runs_down(part, verdict.box or part.box))
            return verdict
        except EdgeError as error:
            return not_inspected(part.source, str(error))
        except Exception as error:  # one odd part must not stop the line
            return not_inspected(
                part.source, f"{part.source}: could not be inspected ({type(error).__name__}: {error})"
            )
        finally:
            part.release()

    def inspect_cutout(self, cutout: Cutout, graded: bool = True) -> Verdict:
        """The verdict on one of a picture's parts, in that picture's pixels. A doubtful one is `unsure`."""
        verdict = self.inspect_part(cutout.picture, graded=False)
        verdict = _doubted(structs.replace(shifted(verdict, *cutout.origin), box=cutout.box), cutout.doubt)
        return self.graded(verdict, cutout.picture.mm_per_pixel) if graded else verdict

    def inspect_views(
        self, views: Sequence[Cutout], shifts: Sequence[tuple[int, int]], box: Box, doubt: str | None
    ) -> Verdict:
        """One verdict on a part in several frames. A shift leads from its frame's pixels to those of `box`."""
        seen = [
            shifted(self.inspect_cutout(view, graded=False), *shift) for view, shift in zip(views, shifts, strict=True)
        ]
        verdict = seen[0] if len(seen) == 1 else merged(seen, box, self.recipe.passing)
        doubt = next((view.picture.doubt for view in views if view.picture.doubt), doubt)
        return self.graded(_doubted(verdict, doubt), views[0].picture.mm_per_pixel)

    def graded(self, verdict: Verdict, mm_per_pixel: float | None) -> Verdict:
        """The rules' word on an ungraded verdict whose `box` is the whole part. `unsure` and `error` stay."""
        if self.grading is None:
            return verdict
        return self.grading.graded(verdict, mm_per_pixel or self.mm_per_pixel)

    def runs_down(self, picture: Picture, part: Box) -> bool:
        """Whether the part's length is upright. A section of a board may be shorter than it is wide."""
        direction = self._framing.direction if self._framing else 0
        axis = int(direction > 0)
        return direction > 0 if direction and part[2 + axis] == picture.size[axis] else part[3] > part[2]

    def require_scale(self) -> None:
        """Refuse rules in mm for pictures that will not know their scale."""
        rule = self.grading.rule_in_mm if self.grading else None
        if rule and not (self.mm_per_pixel or (self._framing and self._framing.mm_per_pixel)):
            raise WrongCallError(f"grading.rules[{rule.number}] is in mm, {NO_SCALE}")

    def warm_up(self) -> None:
        """Load or compile every kernel now, so that the first real part is as quick as the rest."""
        noise = np.random.default_rng(0).integers(0, 64, (2100, 300, 3), np.uint8)
        noise[600:1500, 60:240] += 128
        plain = Inspector(self.recipe)  # the test pictures have no scale
        for bgr in (noise, noise[900:1100, :, 0]):
            if (verdict := plain.inspect(bgr)).outcome == "error":
                raise EdgeError(f"{self.name}: fails on a test picture ({verdict.reason}); teach it again")

    def _judge(self, part: Picture) -> Verdict:
        model = self.recipe.model
        verdict = model.judge(part)
        # Passing more classes must not lift what was too close to call, which takes a label this weak.
        may_be_lifted = model is not self._taught and 1 - verdict.confidence > model.threshold
        if may_be_lifted and (as_taught := self._taught.judge(part)).outcome == "unsure":
            return as_taught
        return verdict

    def _taught_scale(self, part: Picture) -> float | None:
        framing = self._framing
        if self.grading and self.grading.rule_in_mm and framing and framing.mm_per_pixel:
            return framing.mm_per_pixel / framing.frame(part).shrink
        return None


def _doubted(verdict: Verdict, doubt: str | None) -> Verdict:
    if doubt and verdict.outcome != "error":
        return structs.replace(verdict, outcome="unsure", reason=doubt)
    return verdict


def load_recipe(path: str | Path, config: Config | None = None, *, scale_from_source: bool = False) -> Inspector:
    """Open a recipe file for inspection, with the grading rules and the scale of `config`."""
    config = config or Config()
    inspector = Inspector(read_recipe(path), printable(Path(path).stem), config.grading, config.station.mm_per_pixel)
    if not scale_from_source:
        inspector.require_scale()
    return inspector
