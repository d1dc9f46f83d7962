"""A source whose frames have a calibration profile applied, and are watched for drift."""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import structs

from edge.capture.source import Frame, Source, Unreadable
from edge.capture.sources import gives_spectra, open_source
from edge.config import Config
from edge.errors import EdgeError
from edge.files import printable
from edge.messages import Box
from edge.picture import Picture
from edge.vision.bare_belt import BareBelt
from edge.vision.belt_look import BeltLook, Learner, read_look, save_look
from edge.vision.drift import Drift
from edge.vision.probe import Lattice, at_patches
from edge.vision.profile import Profile, read_profile
from edge.vision.split import belt_region

_EVERY, _EVERY_FILE = 4, 16  # frames for each look; a file has to be decoded for it
_FRAMES_BETWEEN_SAVES = 8 * _EVERY_FILE  # while saving fails
_LEARNING_SIDE, _FENCING_SIDE = 320, 160
_MOST_REFUSALS = 50  # of surfaces that were taken for the belt, before it warns
_UNWATCHED = "drift is not watched: too little bare belt is in view; set region under [belt] to the belt alone"
_NO_BELT = "the belt is not in view; uncover the lens and the belt or, for a new belt, calibrate again"


def open_calibrated(name: str, config: Config) -> Source:
    """The source for a device's name or a path, under the profile of [calibration] if there is one."""
    if config.calibration.profile is None or gives_spectra(name, config):
        return open_source(name, config)
    profile = read_profile(config.calibration.profile)
    given = {key: value for key, value in structs.asdict(config.camera).items() if value is not None}
    locked = structs.replace(config, camera=structs.replace(profile.camera, **given))
    return Calibrated(open_source(name, locked), profile, config)


class Calibrated(Source):
    def __init__(self, inner: Source, profile: Profile, config: Config) -> None:
        assert config.calibration.profile is not None
        self.origin, self.fps, self.moving = inner.origin, inner.fps, inner.moving
        self.profile, self.mm_per_pixel = profile, profile.mm_per_pixel or inner.mm_per_pixel
        self._inner, self._gains, self._settings = inner, profile.gains, config.calibration
        self._name = printable(config.calibration.profile)
        # A video or the simulator must not teach the camera's belt.
        self._look_path = Path(f"{config.calibration.profile}.{self.origin}-belt.json")
        self.watch_region(config.belt.region)
        self._every = _EVERY_FILE if self.origin == "replay" and not self.moving else _EVERY
        self._count = self._refused_at = 0
        self._misfit: str | None = None
        self._unsaved: str | None = None
        self._look_to_save: BeltLook | None = None

    def watch_region(self, region: Box | None) -> None:
        """Between two frames, on the thread that takes them. The belt's look there is read, or learnt anew."""
        self._lattice = Lattice(belt_region(region, self.profile.size))
        digest = hashlib.sha256(msgspec.json.encode((self.profile, self._lattice.region))).hexdigest()
        look = read_look(self._look_path, digest) if self._settings.watch_drift else None
        self._drift, self._learner = Drift(look, self._settings) if look else None, Learner(digest)
        self._refusals = 0

    @property
    def drift_warnings(self) -> tuple[str, ...]:
        return drift.warnings if (drift := self._drift) else ()

    @property
    def readout_ms(self) -> float:  # type: ignore[override]
        return self._inner.readout_ms

    @property
    def dropped(self) -> int:  # type: ignore[override]
        return self._inner.dropped

    @property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        unseen = self._refusals >= _MOST_REFUSALS and self._count < self._refused_at + _MOST_REFUSALS
        own = (self._misfit, self._unsaved, _NO_BELT if unseen else None)
        drift = (_UNWATCHED,) if not self._drift and self._learner.is_stuck else self.drift_warnings
        return (*self._inner.warnings, *drift, *filter(None, own))

    def frames(self) -> Iterator[Frame]:
        frames = self._inner.frames()
        try:
            yield from map(self._calibrated, frames)
        finally:
            if isinstance(frames, Generator):
                frames.close()

    def recognises(self, belt: BareBelt) -> bool | None:
        """Whether what was found in the belt's region of a frame is the belt. None until its look is learnt."""
        if self._drift is None:
            return None
        known = self._drift.recognises(
            at_patches(belt.colours((96, 96))) / self._lattice.among(self._gains, self.profile.size)
        )
        self._refusals, self._refused_at = 0 if known else self._refusals + 1, self._count
        return known

    def _calibrated(self, frame: Frame) -> Frame:
        if isinstance(frame, Unreadable) or (self.origin == "replay" and frame.is_corrected):
            return frame
        try:
            size = frame.size
        except EdgeError as error:
            return Unreadable(frame.source, str(error))
        if size != self.profile.size:
            # Also of the same shape: a sensor's smaller mode may be binned or cropped, and the frame does not say.
            self._misfit = "{}: is for pictures of {}x{}, not {}x{}; calibrate again".format(
                self._name, *self.profile.size, *size
            )
            return Unreadable(frame.source, self._misfit)
        if self._settings.watch_drift and self._count % self._every == 0:
            with suppress(EdgeError):  # a damaged frame gets its own verdict
                self._watch(frame)
        self._count, self._misfit = self._count + 1, None
        frame.light, frame.mm_per_pixel = self._gains, self.profile.mm_per_pixel or frame.mm_per_pixel
        frame.doubt = frame.doubt or (self._drift.doubt if self._drift else None)
        return frame

    def _watch(self, frame: Picture) -> None:
        probe = self._lattice.probe(frame)
        if self._drift:
            self._drift.see(probe, partial(self._lattice.small, frame, _FENCING_SIDE))
        elif look := self._learner.learn(self._lattice.small(frame, _LEARNING_SIDE), probe):
            self._drift, self._look_to_save = Drift(look, self._settings), look
        if self._look_to_save and (not self._unsaved or self._count % _FRAMES_BETWEEN_SAVES == 0):
            try:
                save_look(self._look_to_save, self._look_path)
                self._look_to_save = self._unsaved = None
            except EdgeError as error:
                self._unsaved = f"drift will be forgotten at a restart: {error}"
