"""The two ways to a profile: at the camera, with someone to move the sheet, and from photos."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from edge.calibrate.faults import PoorCaptureError
from edge.calibrate.geometry import distortion
from edge.calibrate.line import Check, Line, check_detail, check_exposure, check_overlap
from edge.calibrate.survey import MOST_FLICKER, MOST_PICTURES, STEADY_LAMP, Findings, Survey
from edge.calibrate.tuning import Adjustable, Flicker, Tuner
from edge.config import Config
from edge.config.camera import LOCKED_SETTINGS, CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture

Ask = Callable[[str], None]  # returns once the technician has done it


class Job(NamedTuple):
    config: Config
    line: Line
    square_mm: tuple[float, float] | None  # as printed; None for no target


class Result(NamedTuple):
    findings: Findings
    checks: list[Check]


def from_photos(paths: Sequence[str], job: Job) -> Result:
    """The photos are taken to have the settings of [camera]."""
    if len(paths) > MOST_PICTURES:
        raise EdgeError(f"{len(paths)} photos are too many; give at most {MOST_PICTURES}, of the target or blank paper")
    survey, blanks = Survey(job.square_mm, job.config.belt.region), []
    for path in paths:
        picture = Picture.from_file(path)
        try:
            survey.add(picture.source, picture.read())
        except PoorCaptureError:
            blanks.append(path)  # blank paper counts only after the target; anything else is refused again
    for picture in map(Picture.from_file, blanks):
        survey.add(picture.source, picture.read())
    found = _locked_to(survey.findings(), job.config.camera)
    return Result(found, _checks(found, job, None, None))


def from_camera(camera: Adjustable, job: Job, ask: Ask | None) -> Result:
    """With nobody to `ask`, what lies in the view has to do."""
    survey = Survey(job.square_mm, job.config.belt.region)
    with closing(cast(Generator[Any, None, None], camera.frames())) as frames:
        tuner = Tuner(camera, frames, job.config.camera, job.line.most_exposure_us)
        tuner.picture()  # a camera that is missing or busy says so before anyone is sent to the belt
        sheet = "the target flat in the middle of the view" if job.square_mm else "white paper over the whole view"
        request = f"Stop the belt, and lay {sheet}, at the height of the parts' top face."
        flicker = None
        for number in range(1, MOST_PICTURES + 1):
            if ask:
                ask(request)
                camera.adjust(camera.locked)  # so that no frame from before the answer is used
            try:
                steadiness = flicker or _settle(tuner)
                survey.add(f"picture {number}", tuner.picture().read())
            except PoorCaptureError as error:
                if not ask:
                    raise
                request = f"Refused: {error}. Mend that, and try again."
                continue
            flicker = steadiness
            if not (lacking := survey.lacking()) or not ask:
                break
            request = f"Lay {lacking[0]} at the {lacking[1]} of the picture, reaching past its edge, at that height."
    found = _locked_to(survey.findings(), camera.locked)
    return Result(found, _checks(found, job, camera.frame_s, flicker))


def _locked_to(found: Findings, settings: CameraConfig) -> Findings:
    locked = CameraConfig(**{name: getattr(settings, name) for name in LOCKED_SETTINGS})
    return found._replace(profile=replace(found.profile, camera=locked))


def _settle(tuner: Tuner) -> Flicker:
    tuner.tune()
    flicker = tuner.flicker()
    if max(flicker) > MOST_FLICKER and tuner.picture().read(8).max() > 60:  # in the dark, darkness is the fault
        raise PoorCaptureError(
            f"the lamp flickers, by {flicker.frames:.0%} between frames and {flicker.bands:.0%} in bands, "
            f"or something moved; stand clear, {STEADY_LAMP}"
        )
    return flicker


def _checks(found: Findings, job: Job, frame_s: float | None, flicker: Flicker | None) -> list[Check]:
    profile, white, line = found.profile, found.white, job.line
    camera, luma = profile.camera, white.mean(axis=1)
    blue, green, red = white.mean(axis=0)
    checks = [check_exposure(line, camera.exposure_us)]
    if camera.gain:
        checks.append(
            Check("gain", f"{camera.gain:.2f}", "the picture is noisy; add light" if camera.gain > 6 else None)
        )
    checks += [
        Check("flat field", f"white runs from {luma.min():.0f} to {luma.max():.0f}, and is evened out"),
        Check("white balance", f"red x{green / red:.2f}, blue x{green / blue:.2f}"),
        Check(
            "flicker",
            f"{flicker.frames:.1%} between frames, {flicker.bands:.1%} in bands"
            if flicker
            else "between frames, not checked: that takes the camera",
        ),
    ]
    if not (profile.lens and profile.mm_per_pixel and profile.focus_score):
        return checks
    scale, width_px = profile.mm_per_pixel, 100 / profile.focus_score
    width, height = (job.config.belt.region or (0, 0, *profile.size))[2:]
    if fps := job.config.station.fps:
        frame_s = max(frame_s or 0, 1 / fps)
    checks += [
        Check("focus score", f"{profile.focus_score:.0f}: edges are {width_px:.1f} pixels wide"),
        Check("scale", f"{scale:.4g} mm per pixel; the view is about {width * scale:.0f} x {height * scale:.0f} mm"),
        Check("distortion", f"{distortion(profile.lens, profile.size):+.1%} in the corners, and is corrected"),
        Check("lengths", f"within {found.length_error:.2%} on the target"),
        check_overlap(line, (width * scale, height * scale), frame_s),
    ]
    if line.smallest_defect_mm:
        checks.append(check_detail(line.smallest_defect_mm, scale, width_px))
    return checks
