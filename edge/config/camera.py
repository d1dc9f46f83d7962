"""The section [camera]."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.config.fields import within

_Gain = Annotated[float, within(0.01, 64, "a number")]
_Side = Annotated[int, within(64, 16_384)]

LOCKED_SETTINGS = ("exposure_us", "gain", "red_gain", "blue_gain", "white_balance_k", "focus")


class CameraConfig(Struct, frozen=True, kw_only=True):
    """Where a locked setting is None, the calibration profile decides, or else the camera does, once."""

    exposure_us: Annotated[int, within(1, 1_000_000)] | None = None
    gain: _Gain | None = None
    red_gain: _Gain | None = None
    blue_gain: _Gain | None = None
    white_balance_k: Annotated[int, within(1000, 20_000)] | None = None  # USB cameras have this for the two gains
    focus: Annotated[float, within(0, 10_000, "a number")] | None = None

    width: _Side | None = None
    height: _Side | None = None
    fps: Annotated[float, within(0.5, 1000, "a number")] | None = None
    buffers: Annotated[int, within(4, 32)] = 6
    usb_format: Annotated[Literal["mjpeg", "yuyv"], Meta(description='"mjpeg" or "yuyv"')] | None = None
