"""The section [calibration]."""

from typing import Annotated

from msgspec import Struct

from edge.config.fields import path


class CalibrationConfig(Struct, frozen=True, kw_only=True):
    profile: Annotated[str, path("the file that `edge calibrate` wrote")] | None = None
