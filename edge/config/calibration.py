"""The section [calibration]."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.config.fields import path, within


class CalibrationConfig(Struct, frozen=True, kw_only=True):
    """Past a limit, verdicts are `unsure`. Half of it gives a warning."""

    profile: Annotated[str, path("the file that `edge calibrate` wrote")] | None = None
    watch_drift: Annotated[bool, Meta(description="true or false")] = True
    light_limit_percent: Annotated[float, within(5, 90, "a number")] = 25
    colour_limit_percent: Annotated[float, within(2, 90, "a number")] = 15
    blur_limit_percent: Annotated[float, within(20, 400, "a number")] = 120  # by which edges are wider
