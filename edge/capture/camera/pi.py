"""A Pi camera's stream of YUV420 frames."""

import mmap
from typing import Any, Literal

from edge.capture.camera.device import Device, Range, Shot, Values
from edge.capture.camera.loans import Loans
from edge.capture.camera.picamera import open_picamera
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture

_CONTROLS = {  # and the slack: a sensor counts exposure in rows, and gain in coarse steps
    "exposure_us": ("ExposureTime", 40, 0.02),
    "gain": ("AnalogueGain", 0, 0.04),
    "red_gain": ("ColourGains", 0, 0.01),
    "blue_gain": ("ColourGains", 0, 0.01),
    "focus": ("LensPosition", 0.03, 0),
}
# Denoising and sharpening change texture, and a Pi 5's denoising blends frames of a moving belt.
_PINNED = {"NoiseReductionMode": 0, "Sharpness": 0.0}
_SHORT_EXPOSURES = {"AeExposureMode": 1}
_FOCUS_ONCE, _FOCUS_BY_HAND = {"AfMode": 1, "AfTrigger": 0}, {"AfMode": 0}
_AF_FOCUSED, _AF_FAILED = 2, 3
_SENSOR_LAG_FRAMES = 2
_BLANKING_US = 2000  # by which a frame must outlast its exposure
_GLOBAL_SHUTTERS = ("imx296", "ov9281")


class PiCamera(Device):
    def __init__(self, number: int, settings: CameraConfig) -> None:
        self.name = f"camera:{number}"
        self.warnings: tuple[str, ...] = ()
        self._buffers, self._loans = settings.buffers, Loans(settings.buffers)
        self._mapped: dict[int, mmap.mmap] = {}
        self._lagging_frames, self._focusing = 0, False
        self._stamp_s: float | None = None
        self._camera = open_picamera(number)
        try:
            self._configure(settings)
        except Exception:
            self.close()
            raise

    def _configure(self, settings: CameraConfig) -> None:
        camera = self._camera
        full = tuple(camera.sensor_resolution)
        self._size = _size(settings, full)
        # The sensor's mode is pinned, or a small size would pick a cropped one. No raw stream: it doubles the memory.
        asked = camera.create_still_configuration(
            {"format": "YUV420", "size": self._size}, raw=None, sensor={"output_size": full}, buffer_count=self._buffers
        )
        try:
            camera.configure(asked)
        except OSError as error:
            raise EdgeError(f"there is no room for the camera's buffers ({error}); lower buffers or width") from error
        given = camera.camera_configuration()
        mode = (given["sensor"] or {}).get("output_size", full)
        if (given["main"]["format"], given["main"]["size"], mode) != ("YUV420", self._size, full):
            raise EdgeError(
                f"the camera offers {given['main']['format']} {given['main']['size']} from a sensor mode of {mode}, "
                f"not YUV420 {self._size} from {full}; set another width and height under [camera]"
            )
        self._shape = (self._size[1] * 3 // 2, given["main"]["stride"])
        space = camera.libcamera_config.at(0).color_space  # picamera2's own copy loses the range
        self._full_range = space is None or space.range.name == "Full"
        self._matrix: Literal["bt601", "bt709"] = "bt709" if space and space.ycbcrEncoding.name == "Rec709" else "bt601"

        self._offered = offered = camera.camera_controls
        self.ranges = {
            name: Range(_single(offered[control][0]), _single(offered[control][1]), 0, slack, share)
            for name, (control, slack, share) in _CONTROLS.items()
            if control in offered
        }
        shortest_us = offered["FrameDurationLimits"][0]
        self._frame_us = max(shortest_us, round(1e6 / settings.fps) if settings.fps else 0)
        self.frame_s = self._frame_us / 1e6
        # At its highest rate a rolling shutter reads rows all but the whole time.
        self.readout_ms = 0.0 if camera.camera_properties["Model"].startswith(_GLOBAL_SHUTTERS) else shortest_us / 1e3
        if settings.fps and settings.fps > 1.02 / self.frame_s:
            self.warnings = (f"fps is {settings.fps:g}, but the camera gives {1 / self.frame_s:.3g} at most; lower it",)

    def start(self, values: Values) -> None:
        self._focusing = "focus" in self.ranges and "focus" not in values
        self._set(_PINNED | _SHORT_EXPOSURES | (_FOCUS_ONCE if self._focusing else {}), values)
        self._camera.start()

    def fix(self, values: Values) -> None:
        self._set({}, values)
        self._focusing = False
        self._lagging_frames = self._buffers + _SENSOR_LAG_FRAMES  # a change rides on a request at the queue's end

    def _set(self, others: dict[str, Any], values: Values) -> None:
        longest_us = max(self._frame_us, round(values.get("exposure_us", 0)) + _BLANKING_US)
        controls = others | {"FrameDurationLimits": (self._frame_us, longest_us)}
        if "exposure_us" in values:
            controls["ExposureTime"] = round(values["exposure_us"])
        if "gain" in values:
            controls["AnalogueGain"] = float(values["gain"])
        if "red_gain" in values and "blue_gain" in values:
            controls |= {"AwbEnable": False, "ColourGains": (float(values["red_gain"]), float(values["blue_gain"]))}
        if "focus" in values:
            controls |= _FOCUS_BY_HAND | {"LensPosition": float(values["focus"])}
        self._camera.set_controls({name: value for name, value in controls.items() if name in self._offered})

    def shot(self, wait_s: float) -> Shot:
        self._loans.collect()
        request = self._camera.capture_request(wait=wait_s)
        told = request.get_metadata()
        pixels = self._loans.lend(self._memory(request), self._shape, request.release)
        picture = Picture.from_yuv420(pixels, self._size, full_range=self._full_range, matrix=self._matrix)

        stamp_s = told["SensorTimestamp"] / 1e9  # when the top row's exposure ended
        self.frame_s = told.get("FrameDuration", self._frame_us) / 1e6
        missed = 0 if self._stamp_s is None else max(round((stamp_s - self._stamp_s) / self.frame_s) - 1, 0)
        self._stamp_s = stamp_s
        picture.captured_s = stamp_s + self.readout_ms / 2e3 - told.get("ExposureTime", 0) / 2e6

        reported = {name: told.get(control) for name, (control, _, _) in _CONTROLS.items()}
        reported["red_gain"], reported["blue_gain"] = told.get("ColourGains", (None, None))
        values = {name: reported[name] for name in self.ranges if reported[name] is not None}
        return Shot(picture, values, self._settled(told), missed)

    def _settled(self, told: dict[str, Any]) -> bool:
        if self._lagging_frames:
            self._lagging_frames -= 1
            return False
        if self._focusing and told.get("AfState") == _AF_FAILED:
            self._focusing = False
            self.warnings += ("the camera found nothing to focus on; run `edge calibrate`, or set focus",)
        return not self._focusing or told.get("AfState") == _AF_FOCUSED

    def _memory(self, request: Any) -> mmap.mmap:
        """A mapping of our own: picamera2 unmaps its ones when it closes, and a picture may outlive that."""
        descriptor = request.request.buffers[request.stream_map["main"]].planes[0].fd
        if descriptor not in self._mapped:
            self._mapped[descriptor] = mmap.mmap(descriptor, self._shape[0] * self._shape[1], prot=mmap.PROT_READ)
        return self._mapped[descriptor]

    def close(self) -> None:
        try:
            self._camera.cancel_all_and_flush()  # or stopping waits behind a capture that timed out
            self._camera.stop()
            self._loans.end()
        finally:
            self._mapped.clear()
            self._camera.close()


def _size(settings: CameraConfig, full: tuple[int, ...]) -> tuple[int, int]:
    """A side that is left out keeps the sensor's proportions."""
    scale = settings.width / full[0] if settings.width else (settings.height or full[1]) / full[1]
    width, height = settings.width or round(scale * full[0]), settings.height or round(scale * full[1])
    if width > full[0] or height > full[1]:
        raise EdgeError(f"the sensor has {full[0]}x{full[1]} pixels; lower width and height, or leave them out")
    return width // 2 * 2, height // 2 * 2


def _single(limit: Any) -> float:
    """Newer libcameras give the limits of a pair as pairs."""
    return limit[0] if isinstance(limit, tuple | list) else limit
