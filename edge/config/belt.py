"""The section [belt]."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.config.fields import within

Direction = Literal["right", "left", "down", "up"]
_Pixels = Annotated[int, within(0, 100_000)]
LEAST_REGION_PX = 16


class BeltConfig(Struct, frozen=True, kw_only=True):
    """How parts are found and followed. Where a setting is None, the pictures decide."""

    region: Annotated[tuple[_Pixels, _Pixels, _Pixels, _Pixels], Meta(description="[x, y, width, height]")] | None = (
        None
    )
    least_part_px: Annotated[int, within(1, 100_000)] | None = None
    direction: Annotated[Direction, Meta(description='"right", "left", "down" or "up"')] | None = None
    readout_ms: Annotated[float, within(0, 1000, "a number")] = 0  # of a rolling shutter, top row to bottom row

    def __post_init__(self) -> None:
        if self.region and min(self.region[2:]) < LEAST_REGION_PX:
            raise ValueError(f"region is {list(self.region)}; give a width and height of {LEAST_REGION_PX} or more")
