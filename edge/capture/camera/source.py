"""A camera as a source: locked, watched, and opened again after a fault."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Event, Thread

from msgspec import structs

from edge.capture.camera import locking
from edge.capture.camera.device import Device, Shot, Values
from edge.capture.camera.finding import open_camera
from edge.capture.source import Frame, Outage, Source
from edge.config.camera import LOCKED_SETTINGS, CameraConfig
from edge.errors import EdgeError
from edge.files import printable

_STALL_S, _STALL_FRAMES = 1.0, 3
_PATIENCE_BEATS = 30  # before a first opening that neither works nor fails counts as an outage
_CLOSING_S = 3.0
_STALLED = "the camera gives no frames; check its cable and power"


class Camera(Source):
    moving = True

    def __init__(
        self,
        name: str,
        settings: CameraConfig,
        open_device: Callable[[str, CameraConfig], Device] = open_camera,
        now_s: Callable[[], float] = time.monotonic,
        beat_s: float = 0.5,  # between outages, and between tries
    ) -> None:
        self.origin, self.fps = "live", None
        self.locked = settings  # the values in force; this and the next two are known from the first frame on
        self.frame_s = 0.0
        self.focus_range: tuple[float, float] | None = None
        self._source, self._device_name = printable(name), name
        self._open_device, self._now_s, self._beat_s = open_device, now_s, beat_s
        self._wanted = _values(settings)
        self._adjusted = False

    def adjust(self, settings: CameraConfig) -> None:
        """Between frames: the next one has these values. Those that are None stay as they are."""
        self._wanted = {**self._wanted, **_values(settings)}
        self._adjusted = True

    def frames(self) -> Generator[Frame, None, None]:
        device: Device | None = None
        reason: str | None = None
        try:
            while True:
                # On a thread, because a driver may take long, or for ever, to let go of a dead camera.
                opening = _Opening(self._open, device, self._beat_s if reason else 0)
                device, beats = None, 0
                try:
                    if reason:
                        yield self._outage(reason)
                    while not wait([opening.result], self._beat_s).done:
                        if reason or (beats := beats + 1) >= _PATIENCE_BEATS:
                            yield self._outage(reason or _STALLED)
                except GeneratorExit:
                    opening.abandon()
                    raise
                try:
                    device = opening.result.result()
                    yield from self._stream(device)
                except Exception as error:  # picamera2 and libcamera raise many kinds
                    reason = _reason(error)
        finally:
            if device:
                closing = Thread(target=_close, args=(device,), name="camera", daemon=True)
                closing.start()
                closing.join(_CLOSING_S)

    def _open(self) -> Device:
        device = self._open_device(self._device_name, self.locked)
        try:
            self._device_name, self._adjusted = device.name, False
            device.start(locking.possible(device, self._wanted))
            if device.ranges.keys() - self._wanted.keys():
                found = locking.possible(device, locking.search(device, self._now_s))
                self._wanted = {**found, **self._wanted}
                device.fix(locking.possible(device, self._wanted))
            self._confirm(device)
        except Exception:
            _close(device)
            raise
        return device

    def _confirm(self, device: Device) -> Shot:
        values = locking.possible(device, self._wanted)
        shot = locking.confirm(device, values)
        in_force = locking.in_force(device, values, shot)
        whole = {name: round(in_force[name]) for name in in_force.keys() & {"exposure_us", "white_balance_k"}}
        self.locked = structs.replace(self.locked, **{**dict.fromkeys(LOCKED_SETTINGS), **in_force, **whole})
        focus = device.ranges.get("focus")
        self.focus_range = (focus.least, focus.most) if focus else None
        return shot

    def _stream(self, device: Device) -> Generator[Frame, None, None]:
        while True:
            if self._adjusted:
                self._adjusted = False
                device.fix(locking.possible(device, self._wanted))
                shot = self._confirm(device)
            else:
                shot = device.shot(max(_STALL_S, _STALL_FRAMES * device.frame_s))
                self.dropped += shot.missed
            self.frame_s, self.readout_ms = device.frame_s, device.readout_ms
            self.warnings = (*device.warnings, *locking.complaints(device, self._wanted, shot))
            shot.picture.source = self._source
            yield shot.picture
            del shot  # or its buffer stays out while the next is awaited

    def _outage(self, reason: str) -> Outage:
        return Outage(self._source, f"{self._source}: {reason}")


class _Opening:
    """Closes the device before, pauses, and opens one."""

    def __init__(self, open_device: Callable[[], Device], before: Device | None, pause_s: float) -> None:
        self.result: Future[Device] = Future()
        self._abandoned = Event()
        self._thread = Thread(target=self._run, args=(open_device, before, pause_s), name="camera", daemon=True)
        self._thread.start()

    def abandon(self) -> None:
        self._abandoned.set()
        self.result.add_done_callback(lambda result: None if result.exception() else _close(result.result()))
        self._thread.join(_CLOSING_S)

    def _run(self, open_device: Callable[[], Device], before: Device | None, pause_s: float) -> None:
        if before:
            _close(before)
        if not self._abandoned.wait(pause_s):
            try:
                self.result.set_result(open_device())
            except Exception as error:
                self.result.set_exception(EdgeError(_reason(error)))  # without the frames that hold the device


def _values(settings: CameraConfig) -> Values:
    return {name: value for name in LOCKED_SETTINGS if (value := getattr(settings, name)) is not None}


def _close(device: Device) -> None:
    with suppress(Exception):  # a camera that is gone fails at this too, and opening tells what is left of that
        device.close()


def _reason(error: Exception) -> str:
    if isinstance(error, EdgeError):
        return str(error)
    if isinstance(error, TimeoutError):
        return _STALLED
    return f"the camera failed ({type(error).__name__}: {error}); check its cable, and run `edge doctor`"
