"""A USB camera's controls, in the units of [camera]."""

import errno
from typing import Any, NamedTuple

import videodev2 as v4l2

from edge.capture.camera.device import Range, Values
from edge.capture.camera.v4l2 import Node, ask

_MOST_GAIN = 8  # USB gives gain no unit, so 1 to this is spread over the camera's range
_REFUSALS = (errno.EINVAL, errno.ERANGE, errno.EACCES, errno.EIO, errno.EPIPE, errno.EILSEQ)


class _Control(NamedTuple):
    value: int
    mode: int
    automatic: tuple[int, ...] = (1,)  # the first that the camera takes
    by_hand: int = 0


_CONTROLS = {
    "exposure_us": _Control(
        v4l2.V4L2_CID_EXPOSURE_ABSOLUTE,
        v4l2.V4L2_CID_EXPOSURE_AUTO,
        (v4l2.V4L2_EXPOSURE_APERTURE_PRIORITY, v4l2.V4L2_EXPOSURE_AUTO),
        v4l2.V4L2_EXPOSURE_MANUAL,
    ),
    "gain": _Control(v4l2.V4L2_CID_GAIN, v4l2.V4L2_CID_AUTOGAIN),
    "white_balance_k": _Control(v4l2.V4L2_CID_WHITE_BALANCE_TEMPERATURE, v4l2.V4L2_CID_AUTO_WHITE_BALANCE),
    "focus": _Control(v4l2.V4L2_CID_FOCUS_ABSOLUTE, v4l2.V4L2_CID_FOCUS_AUTO),
}
# A camera remembers what the last program set.
_TO_DEFAULT = (
    v4l2.V4L2_CID_BRIGHTNESS,
    v4l2.V4L2_CID_CONTRAST,
    v4l2.V4L2_CID_SATURATION,
    v4l2.V4L2_CID_HUE,
    v4l2.V4L2_CID_GAMMA,
    v4l2.V4L2_CID_SHARPNESS,
)
_TO_OFF = (v4l2.V4L2_CID_BACKLIGHT_COMPENSATION, v4l2.V4L2_CID_EXPOSURE_AUTO_PRIORITY)


class UsbControls:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.ranges: dict[str, Range] = {}
        self._units: dict[str, tuple[float, float]] = {}  # ours = offset + factor * the camera's
        for name, control in _CONTROLS.items():
            told = self._try(v4l2.VIDIOC_QUERYCTRL, v4l2.v4l2_queryctrl(id=control.value))
            if told is None or told.flags & v4l2.V4L2_CTRL_FLAG_DISABLED or told.minimum >= told.maximum:
                continue
            offset, factor = 0.0, 100.0 if name == "exposure_us" else 1.0
            if name == "gain":
                factor = (_MOST_GAIN - 1) / (told.maximum - told.minimum)
                offset = 1 - factor * told.minimum
            least = max(told.minimum, 1) if name == "exposure_us" else told.minimum
            self._units[name] = offset, factor
            self.ranges[name] = Range(
                offset + factor * least, offset + factor * told.maximum, factor * (told.step or 1)
            )

    def reset(self, fixed: Values) -> None:
        """The picture's look as from the factory, and automatic modes for all but `fixed`."""
        for identity in _TO_DEFAULT:
            if told := self._try(v4l2.VIDIOC_QUERYCTRL, v4l2.v4l2_queryctrl(id=identity)):
                self._set(identity, told.default_value)
        for identity in _TO_OFF:
            self._set(identity, 0)
        for name, control in _CONTROLS.items():
            if name in self.ranges and name not in fixed:
                any(self._set(control.mode, mode) for mode in control.automatic)
            else:
                self._set(control.mode, control.by_hand)  # also where only the mode can be set

    def fix(self, values: Values) -> None:
        for name, control in _CONTROLS.items():  # exposure first: its automatic mode owns the gain too
            if name in values:
                offset, factor = self._units[name]
                self._set(control.mode, control.by_hand)
                self._set(control.value, round((values[name] - offset) / factor))

    def read(self) -> Values:
        values = {}
        for name, (offset, factor) in self._units.items():
            if told := self._try(v4l2.VIDIOC_G_CTRL, v4l2.v4l2_control(id=_CONTROLS[name].value)):
                values[name] = offset + factor * told.value
        return values

    def automatic(self) -> list[str]:
        """The settings that the camera is choosing itself."""
        modes = {name: self._try(v4l2.VIDIOC_G_CTRL, v4l2.v4l2_control(id=it.mode)) for name, it in _CONTROLS.items()}
        return [name for name, told in modes.items() if told and told.value != _CONTROLS[name].by_hand]

    def _set(self, identity: int, value: int) -> bool:
        return self._try(v4l2.VIDIOC_S_CTRL, v4l2.v4l2_control(id=identity, value=value)) is not None

    def _try(self, request: int, argument: Any) -> Any:
        """None if the camera lacks or refuses it; reading back shows what that leaves unlocked."""
        try:
            return ask(self._node, request, argument)
        except OSError as error:
            if error.errno not in _REFUSALS:
                raise
            return None
