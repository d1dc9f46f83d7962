"""Collecting pictures until they vouch for the whole view, and refusing those that would give a wrong profile."""

from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace
from scipy.spatial import KDTree

from edge.arrays import Array
from edge.calibrate.faults import LEAST_SQUARE_PX, PoorCaptureError, require_exposed, require_readable, spots_of
from edge.calibrate.flat_field import Paper, blank_paper, cell_centres, fit_field, gains_for, white_from_margins
from edge.calibrate.geometry import distortion, fit_lens, length_error
from edge.calibrate.sighting import Sighting, find_markers, sight
from edge.errors import EdgeError
from edge.messages import Box
from edge.vision.profile import Lens, Profile, grid_over
from edge.vision.white import WHITE, Light

MOST_PICTURES = 40
MOST_FLICKER = 0.03
STEADY_LAMP = "use a lamp on direct current with no dimmer, and shade the belt from the room's lamps"
_MOST_LENGTH_ERROR = 0.0025
# The furthest that a point of the view may be from a measured one, as a share of the view's diagonal.
_LENS_REACH, _LIGHT_REACH = 0.125, 0.11
_BENT_REACH = 0.0075  # over the distortion: the more a lens bends, the less can be guessed of its corners
_PLACES = (("top left", "top", "top right"), ("left", "middle", "right"), ("bottom left", "bottom", "bottom right"))


class Findings(NamedTuple):
    profile: Profile
    white: Array  # [rows, columns, 3]: the paper before correction, in the cells that are looked at
    shown: Array  # the first picture, reduced
    length_error: float | None = None


class Survey:
    def __init__(self, square_mm: tuple[float, float] | None, region: Box | None = None) -> None:
        """Without `square_mm` there is no target, and only the light is measured. Only `region` must be covered."""
        self._square_mm, self._region = square_mm, region
        self._size = (0, 0)
        self._shown: Array | None = None
        self._sightings: list[Sighting] = []
        self._papers: dict[str, Paper] = {}
        self._margins: Light | None = None
        self._lens: Lens | None = None
        self._length_error: float | None = None

    def add(self, name: str, bgr: Array) -> None:
        """Take a picture of the target or of blank paper. One that is refused leaves the survey as it was."""
        size = (bgr.shape[1], bgr.shape[0])
        if self._shown is not None and size != self._size:
            raise EdgeError(
                f"{name}: is {size[0]}x{size[1]}, and the first picture {self._size[0]}x{self._size[1]}; "
                "give pictures from one camera, all the same way up"
            )
        if self._region and (np.add(self._region[:2], self._region[2:]) > size).any():
            raise EdgeError(f"{name}: is {size[0]}x{size[1]}, and belt.region reaches outside it; correct the region")
        self._size = size
        try:
            (self._add_target if self._square_mm else self._add_white)(name, bgr)
        except PoorCaptureError as error:
            raise PoorCaptureError(f"{name}: {error}") from None
        if self._shown is None:
            scale = min(1, 900 / max(size))
            self._shown = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def lacking(self) -> tuple[str, str] | None:
        """What to lay down next and where in the picture, or None if the view is covered."""
        if self._square_mm:
            bend = abs(distortion(self._lens, self._size)) if self._lens else 0
            reach = np.clip(_BENT_REACH / max(bend, 0.01), _LENS_REACH / 2, _LENS_REACH)
            if where := self._gap([each.pixels for each in self._sightings], reach):
                return "the target", where
        if not self._margins and (where := self._gap([each.pixels for each in self._papers.values()], _LIGHT_REACH)):
            return "a blank white sheet (the target's back will do)", where
        return None

    def findings(self) -> Findings:
        if lacking := self.lacking():
            raise PoorCaptureError(
                f"too little of the view is covered to vouch for it; add a picture with {lacking[0]} at the "
                f"{lacking[1]}, reaching past the picture's edge, or set belt.region to the part that matters"
            )
        assert self._shown is not None
        white = white_from_margins(self._size, self._margins) if self._margins else self._fitted_white()
        x, y, width, height = self._region or (0, 0, *self._size)
        centres = cell_centres(self._size)
        reach = np.maximum((width / 2, height / 2), centres[0, 0])
        looked_at = white[(np.abs(centres - (x + width / 2, y + height / 2)) <= reach).all(axis=2)]
        if (share := looked_at.min() / looked_at.max()) < 0.25:
            raise PoorCaptureError(
                f"the light is too uneven or too coloured: its weakest is {share:.0%} of its strongest; "
                "use white lamps, and spread them over the whole view"
            )
        light = tuple(tuple(map(tuple, row)) for row in gains_for(white).round(3).tolist())
        found = Findings(Profile(size=self._size, light=light), looked_at, self._shown)
        return self._with_lens(found, self._lens) if self._lens else found

    def _add_target(self, name: str, bgr: Array) -> None:
        if sighting := sight(bgr):
            require_readable(sighting, self._size)
            self._lens, self._length_error = self._fitted_lens([*self._sightings, sighting])
            self._sightings.append(sighting)
            # Where blur carries ink into the narrow white, the light has to come from a blank sheet.
            if np.quantile(sighting.edge_widths_px, 0.9) < 0.125 * sighting.square_px:
                self._papers[name] = Paper(sighting.paper_pixels, sighting.paper)
            return
        require_exposed(spots_of(bgr), may_clip=0.5)
        if find_markers(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)):
            raise PoorCaptureError(
                "too few of the target's corners can be made out; focus the lens and show at least 5 squares "
                "each way (for a small view, print the target at 50% or 25% and give --measured-mm)"
            )
        if not self._sightings or (paper := blank_paper(bgr)) is None:
            raise PoorCaptureError(
                "no target was found; lay it face up in the view, and check that the picture is sharp, is not "
                f"mirrored and gives a square {LEAST_SQUARE_PX} pixels or more. `edge calibrate --target "
                "target.pdf` makes one to print, and --white does without"
            )
        require_exposed(paper.bgr)
        self._papers[name] = paper

    def _add_white(self, name: str, bgr: Array) -> None:
        spots = spots_of(bgr)
        require_exposed(spots)
        # Brightened, since the test for white expects a picture whose corners are lit as well as its middle.
        brighter = cv2.convertScaleAbs(bgr, alpha=WHITE / np.quantile(spots.max(axis=1), 0.98))
        if not Light.of(brighter).is_from_white:
            raise PoorCaptureError(
                "its top and bottom tenth are not plain white; cover the view with white paper, or use the target"
            )
        paper = blank_paper(bgr)
        if paper and len(paper.pixels) > 0.97 * cell_centres(self._size)[..., 0].size:
            self._papers[name], self._margins = paper, None  # nothing hides the middle, so it is measured too
        elif not self._papers:
            self._margins = Light.of(bgr)

    def _gap(self, measured: list[Array], reach: float) -> str | None:
        if not measured:
            return "middle"
        x, y, width, height = self._region or (0, 0, *self._size)
        view = grid_over((width, height), 25) + np.array([x, y])
        distances = KDTree(np.vstack(measured)).query(view)[0]
        column, row = np.minimum(view[distances.argmax()] * 3 // self._size, 2).astype(int)
        return _PLACES[row][column] if distances.max() > reach * np.hypot(width, height) else None

    def _fitted_white(self) -> Array:
        field, names = fit_field(self._size, list(self._papers.values())), list(self._papers)
        if field.steps.max() > 0.15:
            raise PoorCaptureError(
                f"{names[field.steps.argmax()]}: its white is {field.steps.max():.0%} off that of {names[0]}; "
                "show the same paper in each picture, under the same light and with the exposure locked"
            )
        if field.bands > MOST_FLICKER:
            raise PoorCaptureError(
                f"bands of {field.bands:.0%} run across the picture, as under a lamp that flickers; {STEADY_LAMP}"
            )
        if field.blotches > 0.04:
            raise PoorCaptureError(
                f"the paper has a patch that is {field.blotches:.0%} off the light around it; "
                "take away what lies on it or casts a shadow, and use a clean, flat sheet"
            )
        return field.white

    def _fitted_lens(self, sightings: list[Sighting]) -> tuple[Lens, float]:
        assert self._square_mm
        lens = fit_lens(self._size, sightings, self._square_mm)
        error = max(length_error(lens, each, self._square_mm) for each in sightings)
        if not error <= _MOST_LENGTH_ERROR:
            raise PoorCaptureError(
                f"lengths on the target are still {error:.2%} off after correction, so the sheet is warped; "
                "stick it to a flat board, lay it at one height every time, and do not move the camera"
            )
        return lens, error

    def _with_lens(self, found: Findings, lens: Lens) -> Findings:
        width_px = float(np.median(np.concatenate([each.edge_widths_px for each in self._sightings])))
        mm_per_pixel = float(np.sqrt(lens.mm2_per_pixel(np.array([self._size]) / 2)[0]))
        try:
            profile = Profile(size=self._size, light=found.profile.light, lens=lens, mm_per_pixel=mm_per_pixel)
        except ValueError:
            raise PoorCaptureError(
                "the lens bends the picture's corners too much to correct; use a narrower lens, aimed straight down"
            ) from None
        profile = replace(profile, focus_score=round(100 / max(width_px, 1), 1))
        return found._replace(profile=profile, length_error=self._length_error)
