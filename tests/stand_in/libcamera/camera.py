"""A sensor like a Pi's: automatic modes that take time, changes that lag, and frames that are lost in silence."""

import json
import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

from .records import CameraConfiguration, ColorSpace, ControlId, ControlInfo, Rectangle, Request, Size

ROW_US = 26
_LAG_FRAMES, _SEARCH_FRAMES = 2, 6
_CONTROLS = {
    "ExposureTime": (ROW_US, 200_000),
    "AnalogueGain": (1.0, 16.0),
    "ColourGains": (0.0, 32.0),
    "AwbEnable": (False, True),
    "AeExposureMode": (0, 3),
    "AfMode": (0, 2),
    "AfTrigger": (0, 1),
    "LensPosition": (0.0, 15.0),
    "NoiseReductionMode": (0, 4),
    "Sharpness": (0.0, 16.0),
}


@dataclass
class Rig:
    size: tuple[int, int] = (200, 120)
    fps: float = 100
    cameras: int = 1
    frames: str | None = None  # a file of YUV420 frames with padded rows (see tests/camera.py), shown in a loop
    scene: Callable | None = None  # or (frame's number, metadata) -> such a frame; by default, bytes of number % 256
    dead_while: str | None = None  # a file; for as long as it exists, no frame comes
    busy: bool = False
    format: str | None = None  # given whatever was asked for
    space: str | None = None  # likewise: a name such as Rec709
    lacks: tuple[str, ...] = ()  # controls
    ignores: tuple[str, ...] = ()
    lost: tuple[int, ...] = ()  # frames' numbers
    automatic: dict = field(
        default_factory=lambda: {"ExposureTime": 2600, "AnalogueGain": 2, "ColourGains": (1.8, 1.5), "LensPosition": 3}
    )
    starts: list = field(default_factory=list)  # each start's configuration and controls
    stamps_ns: dict = field(default_factory=dict)  # of the last frames, by number % 256
    in_use: int = 0


rig = Rig(**json.loads(os.environ.get("STAND_IN_CAMERA", "{}")))


class _Configuration(CameraConfiguration):
    def validate(self):
        for stream in self:
            stream.stride = -(-stream.size.width // 128) * 128
            stream.frame_size = stream.stride * stream.size.height * 3 // 2
            stream.pixel_format = rig.format or stream.pixel_format
            stream.color_space = getattr(ColorSpace, rig.space)() if rig.space else stream.color_space
        return self.Status.Valid


class Camera:
    def __init__(self, manager, number):
        self.id, self._manager = f"/base/soc/i2c{9 - number}/stand-in@1a", manager

    @property
    def properties(self):
        told = {"Model": "stand-in", "ColorFilterArrangement": 0, "PixelArrayActiveAreas": [Rectangle(0, 0, *rig.size)]}
        return {ControlId(name): value for name, value in told.items()}

    @property
    def controls(self):
        offered = _CONTROLS | {"FrameDurationLimits": (round(1e6 / rig.fps), 10**7)}
        return {ControlId(name): ControlInfo(*limits) for name, limits in offered.items() if name not in rig.lacks}

    def acquire(self):
        if rig.busy:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        rig.in_use += 1

    def release(self):
        rig.in_use -= 1

    def generate_configuration(self, roles):
        modes = [Size(rig.size[0] // 3, rig.size[1] // 3), Size(*rig.size)]
        formats = SimpleNamespace(pixel_formats=["SRGGB10_CSI2P"], sizes=lambda _: modes)
        return _Configuration(SimpleNamespace(formats=formats, stream=object()) for _ in roles)

    def configure(self, configuration):
        self._configuration = configuration

    def create_request(self, cookie):
        return Request(cookie)

    def queue_request(self, request):
        assert request not in self._queue, "queued twice"
        self._queue.append(request)

    def start(self, controls):
        controls = {control.name: value for control, value in controls.items()}
        rig.starts.append((self._configuration, dict(controls)))
        self._queue, self._stopped = deque(), Event()
        self._thread = Thread(target=self._run, args=(controls,), daemon=True)
        self._thread.start()

    def stop(self):
        self._stopped.set()
        self._thread.join()

    def _run(self, controls):
        changes, number, stamp_ns = deque([{}] * _LAG_FRAMES), -1, time.monotonic_ns()
        while True:
            told = self._metadata(controls, number := number + 1)
            stamp_ns += 1000 * told["FrameDuration"]
            late_s = (time.monotonic_ns() - stamp_ns) / 1e9 - 1 / rig.fps
            if self._stopped.wait(-late_s):
                return
            dead = rig.dead_while and Path(rig.dead_while).exists()
            if dead or not self._queue or number in rig.lost or late_s > 0.5:
                continue
            request = self._queue.popleft()
            changes.append(request.controls)
            controls |= changes.popleft()
            self._fill(next(iter(request.buffers.values())).planes[0], number, told)
            rig.stamps_ns[number % 256] = told["SensorTimestamp"] = stamp_ns
            request.metadata = {ControlId(name): value for name, value in told.items()}
            request.status = Request.Status.Complete
            self._manager.ready.append(request)
            os.eventfd_write(self._manager.event_fd, 1)

    def _metadata(self, controls, number):
        found = min((number + 1) / _SEARCH_FRAMES, 1)
        told = rig.automatic | {name: rig.automatic[name] * found for name in ("ExposureTime", "LensPosition")}
        by_hand = {
            "ExposureTime": controls.get("ExposureTimeMode") == 1,
            "AnalogueGain": controls.get("AnalogueGainMode") == 1,
            "ColourGains": "ColourGains" in controls,
            "LensPosition": controls.get("AfMode") == 0,
        }
        told |= {name: controls[name] for name in by_hand if by_hand[name] and name not in rig.ignores}
        shortest_us, longest_us = controls["FrameDurationLimits"]
        told["ExposureTime"] = int(min(told["ExposureTime"], longest_us - 500) // ROW_US * ROW_US)
        told["FrameDuration"] = max(shortest_us, told["ExposureTime"] + 500)
        told["AfState"] = 0 if controls.get("AfTrigger") != 0 else 2 if found == 1 else 1
        return {name: value for name, value in told.items() if name not in rig.lacks}

    def _fill(self, plane, number, told):
        if rig.frames is None:
            os.pwrite(plane.fd, rig.scene(number, told) if rig.scene else bytes([number % 256]) * plane.length, 0)
            return
        with Path(rig.frames).open("rb") as file:  # from file to file, so that it counts for no memory of this process
            count = os.fstat(file.fileno()).st_size // plane.length
            os.lseek(plane.fd, 0, os.SEEK_SET)
            os.sendfile(plane.fd, file.fileno(), number % count * plane.length, plane.length)


class CameraManager:
    _only = None

    @classmethod
    def singleton(cls):
        cls._only = cls._only or cls()
        return cls._only

    def __init__(self):
        self.event_fd, self.ready = os.eventfd(0, os.EFD_NONBLOCK), deque()
        self._cameras = [Camera(self, number) for number in range(4)]

    @property
    def cameras(self):
        return self._cameras[: rig.cameras]

    def get_ready_requests(self):
        os.eventfd_write(self.event_fd, 1)
        os.eventfd_read(self.event_fd)
        return [self.ready.popleft() for _ in range(len(self.ready))]
