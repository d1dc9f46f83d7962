"""The one maker of verdicts, for every command and for the daemon."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from edge.arrays import Array
from edge.config import Config
from edge.config.grading import GradingConfig
from edge.errors import EdgeError, WrongCallError
from edge.files import printable
from edge.inspection.classify import Classify
from edge.inspection.grading import NO_SCALE, Grading
from edge.inspection.merging import box_of_all, merged, shifted
from edge.inspection.recipe import Recipe, read_recipe
from edge.inspection.spectral import Spectral
from edge.messages import Box, Verdict, not_inspected
from edge.picture import Picture
from edge.spectra.spectrum import Spectra
from edge.vision.gauge import Gauge
from edge.vision.profile import Profile, read_profile
from edge.vision.split import Cutout


class Inspector:
    """Judges parts by a recipe, and grades them by rules. Any number of threads may share one."""

    def __init__(
        self,
        recipe: Recipe,
        name: str = "recipe",
        grading: GradingConfig | None = None,
        mm_per_pixel: float | None = None,
        profile: Profile | None = None,
    ) -> None:
        """`mm_per_pixel` is for pictures that do not know their own."""
        self.recipe, self.name, self.mm_per_pixel = recipe, name, mm_per_pixel
        self.rules, self.profile = grading, profile
        self.grading = Grading(grading, recipe.model) if grading and grading.rules else None
        self._taught = model = recipe.model
        self._framing = None if isinstance(model, Classify | Spectral) else model.framing
        if self.grading and isinstance(model, Classify | Spectral):
            # The score is the chance of a class that does not pass, and the rules say which those are.
            self.recipe = structs.replace(recipe, model=structs.replace(model, passing=self.grading.passing_classes))

    def inspect(self, bgr: Array) -> Verdict:
        """The verdict on uint8 pixels: BGR [h, w, 3] or grey [h, w]. Anything else gets the outcome `error`."""
        try:
            picture = Picture.from_bgr(bgr)
        except EdgeError as error:
            return not_inspected("array", str(error))
        return self.inspect_part(picture)

    def inspect_spectrum(self, wavelengths_nm: ArrayLike, values: ArrayLike) -> Verdict:
        """The verdict on one spectrum, on any grid that covers the recipe's. Anything else gets the outcome `error`."""
        try:
            spectrum = _one_spectrum(np.asarray(wavelengths_nm, np.float64), np.asarray(values, np.float64))
        except (TypeError, ValueError, OverflowError) as error:
            return not_inspected("array", f"array: is no spectrum ({error}); give a number for each wavelength")
        return self.inspect_spectra(spectrum)[0]

    def inspect_spectra(self, spectra: Spectra) -> list[Verdict]:
        """A verdict for each row, in order. Never raises: a row that cannot be judged gets the outcome `error`."""
        try:
            verdicts = self._judge_spectra(spectra)
        except Exception as error:  # one odd file must not stop the line
            cause = str(error) if isinstance(error, EdgeError) else _unforeseen(error)
            return [
                not_inspected(source, spectra.faults.get(row) or f"{source}: {cause}")
                for row, source in enumerate(spectra.sources)
            ]
        return [self.grading.graded(verdict, None) for verdict in verdicts] if self.grading else verdicts

    def with_threshold(self, threshold: float, *, graded: bool = True) -> "Inspector":
        rules = self.rules if graded else None
        return Inspector(self.recipe.with_threshold(threshold), self.name, rules, self.mm_per_pixel, self.profile)

    def calibrated(self, picture: Picture) -> Picture:
        """Gives a whole frame the profile's light and scale. What a station saved was corrected then."""
        if (profile := self.profile) and not picture.is_corrected and picture.size == profile.size:
            picture.light, picture.mm_per_pixel = profile.gains, profile.mm_per_pixel
        return picture

    def inspect_part(self, part: Picture) -> Verdict:
        """Never raises: a part that cannot be read or judged gets the outcome `error`.

        A picture without a scale is given the profile's, the station's or, if the rules need one, the recipe's.
        """
        return _guarded(self._whole, part)

    def inspect_cutout(self, cutout: Cutout) -> Verdict:
        """The verdict on one of a picture's parts, in that picture's pixels. A doubtful one is `unsure`."""
        return self.inspect_views([cutout], [(0, 0)], cutout.box, None)

    def inspect_views(
        self, views: Sequence[Cutout], shifts: Sequence[tuple[int, int]], box: Box, doubt: str | None
    ) -> Verdict:
        """One verdict on a part in one frame or more. A shift leads from its frame's pixels to those of `box`."""
        seen = [self._in_its_frame(view) for view in views]
        first = views[0].picture
        if gauge := Gauge.of(self.profile, views[0].frame_size, first.mm_per_pixel):
            seen = list(map(gauge.measured, seen))
        doubt = next((view.picture.doubt for view in views if view.picture.doubt), doubt)
        if len(views) == 1:
            return self.graded(_doubted(shifted(seen[0], *shifts[0]), doubt), first.mm_per_pixel, gauge)
        if gauge:  # or one defect would lie at two places in two views
            seen = list(map(gauge.straightened, seen))
            shifts = [gauge.straight_shift(shift, views[0].box) for shift in shifts]
        seen = [shifted(verdict, *shift) for verdict, shift in zip(seen, shifts, strict=True)]
        box = box_of_all([verdict.box for verdict in seen if verdict.box]) if gauge else box
        return self.graded(_doubted(merged(seen, box, self.recipe.passing), doubt), first.mm_per_pixel)

    def graded(
        self, verdict: Verdict, mm_per_pixel: float | None, gauge: Gauge | None = None, runs_down: bool | None = None
    ) -> Verdict:
        """The rules' word on an ungraded verdict whose `box` is the whole part. `unsure` and `error` stay."""
        if self.grading is None:
            return verdict
        return self.grading.graded(verdict, mm_per_pixel or self.mm_per_pixel, runs_down, gauge)

    def runs_down(self, picture: Picture, part: Box) -> bool:
        """Whether the part's length is upright. A section of a board may be shorter than it is wide."""
        direction = self._framing.direction if self._framing else 0
        axis = int(direction > 0)
        return direction > 0 if direction and part[2 + axis] == picture.size[axis] else part[3] > part[2]

    def require_scale(self) -> None:
        """Refuse rules in mm for pictures that will not know their scale."""
        rule = self.grading.rule_in_mm if self.grading else None
        if rule and not any(each and each.mm_per_pixel for each in (self, self.profile, self._framing)):
            raise WrongCallError(f"grading.rules[{rule.number}] is in mm, {NO_SCALE}")

    def warm_up(self) -> None:
        """Load or compile every kernel now, so that the first real part is as quick as the rest."""
        plain = Inspector(self.recipe)  # the test pictures have no scale
        if isinstance(model := self.recipe.model, Spectral):
            if (verdict := plain.inspect_spectrum(model.wavelengths_nm, model.wavelengths_nm)).outcome == "error":
                raise EdgeError(f"{self.name}: fails on a test spectrum ({verdict.reason}); teach it again")
            return
        noise = np.random.default_rng(0).integers(0, 64, (2100, 300, 3), np.uint8)
        noise[600:1500, 60:240] += 128
        for bgr in (noise, noise[900:1100, :, 0]):
            if (verdict := plain.inspect(bgr)).outcome == "error":
                raise EdgeError(f"{self.name}: fails on a test picture ({verdict.reason}); teach it again")

    def _whole(self, part: Picture) -> Verdict:
        verdict = self._ungraded(self.calibrated(part))
        gauge = Gauge.of(self.profile, part.size, part.mm_per_pixel)
        verdict = gauge.measured(verdict) if gauge else verdict
        return self.graded(verdict, part.mm_per_pixel, gauge, self.runs_down(part, verdict.box or part.box))

    def _in_its_frame(self, cutout: Cutout) -> Verdict:
        verdict = shifted(_guarded(self._ungraded, cutout.picture), *cutout.origin)
        return _doubted(structs.replace(verdict, box=cutout.box), cutout.doubt)

    def _ungraded(self, part: Picture) -> Verdict:
        part.mm_per_pixel = part.mm_per_pixel or self.mm_per_pixel or self._taught_scale(part)
        return _doubted(self._judge(part), part.doubt)

    def _judge(self, part: Picture) -> Verdict:
        model, taught = self.recipe.model, self._taught
        if isinstance(model, Spectral):
            raise EdgeError(f"{part.source}: is taken for a picture, but {self.name} judges spectra; give a spectrum")
        if not (isinstance(model, Classify) and isinstance(taught, Classify)) or model is taught:
            return model.judge(part)
        impression = model.impression(part)
        return self._unlifted(taught.decide(part, impression), model.decide(part, impression))

    def _judge_spectra(self, spectra: Spectra) -> list[Verdict]:
        model, taught = self.recipe.model, self._taught
        if not (isinstance(model, Spectral) and isinstance(taught, Spectral)):
            raise EdgeError(f"{self.name} judges pictures, not spectra; give a picture, or teach a recipe with spectra")
        verdicts: list[Verdict] = []
        for block in model.impressions(spectra):
            decided = model.decide(block)
            verdicts += decided if model is taught else map(self._unlifted, taught.decide(block), decided)
        return verdicts

    def _unlifted(self, as_taught: Verdict, by_rules: Verdict) -> Verdict:
        """Passing more classes must not lift what was too close to call."""
        may_be_lifted = as_taught.outcome == "unsure" and 1 - as_taught.confidence > self.recipe.model.threshold
        return as_taught if may_be_lifted else by_rules

    def _taught_scale(self, part: Picture) -> float | None:
        framing = self._framing
        if self.grading and self.grading.rule_in_mm and framing and framing.mm_per_pixel:
            return framing.mm_per_pixel / framing.frame(part).shrink
        return None


def _guarded(judge: Callable[[Picture], Verdict], part: Picture) -> Verdict:
    try:
        return judge(part)
    except EdgeError as error:
        return not_inspected(part.source, str(error))
    except Exception as error:  # one odd part must not stop the line
        return not_inspected(part.source, f"{part.source}: {_unforeseen(error)}")
    finally:
        part.release()


def _unforeseen(error: Exception) -> str:
    return f"could not be inspected ({type(error).__name__}: {error})"


def _one_spectrum(wavelengths_nm: Array, values: Array) -> Spectra:
    if wavelengths_nm.ndim != 1 or values.shape != wavelengths_nm.shape or len(values) < 2:
        raise ValueError(f"wavelengths of shape {wavelengths_nm.shape}, values of shape {values.shape}")
    if not (wavelengths_nm[1:] > wavelengths_nm[:-1]).all():
        order = np.argsort(wavelengths_nm)
        wavelengths_nm, values = wavelengths_nm[order], values[order]
        if not (wavelengths_nm[1:] > wavelengths_nm[:-1]).all():
            raise ValueError("a wavelength is missing or comes twice")
    return Spectra(wavelengths_nm, values[None], ("array",))


def _doubted(verdict: Verdict, doubt: str | None) -> Verdict:
    if doubt and verdict.outcome != "error":
        return structs.replace(verdict, outcome="unsure", reason=doubt)
    return verdict


def load_recipe(path: str | Path, config: Config | None = None, *, scale_from_source: bool = False) -> Inspector:
    """Open a recipe file for inspection, with the grading rules, the scale and the profile of `config`."""
    config = config or Config()
    profile = None if config.calibration.profile is None else read_profile(config.calibration.profile)
    name = printable(Path(path).stem)
    inspector = Inspector(read_recipe(path), name, config.grading, config.station.mm_per_pixel, profile)
    if not scale_from_source:
        inspector.require_scale()
    return inspector
