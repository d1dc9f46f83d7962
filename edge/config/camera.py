"""The section [camera]."""

from typing import Annotated

from msgspec import Struct

from edge.config.fields import within

_Gain = Annotated[float, within(0.01, 64, "a number")]


class CameraConfig(Struct, frozen=True, kw_only=True):
    """Where a setting is None, the calibration profile decides, or else the camera does, once."""

    exposure_us: Annotated[int, within(1, 1_000_000)] | None = None
    gain: _Gain | None = None
    red_gain: _Gain | None = None
    blue_gain: _Gain | None = None
    focus: Annotated[float, within(0, 10_000, "a number")] | None = None
