"""The section [sim]."""

from typing import Annotated

from msgspec import Struct

from edge.config.fields import within


class SimConfig(Struct, frozen=True, kw_only=True):
    """The simulated belt."""

    width_px: Annotated[int, within(64, 4160)] = 832
    height_px: Annotated[int, within(64, 3120)] = 624
    seed: Annotated[int, within(0, 2**32 - 1)] = 0
    defective_share: Annotated[float, within(0, 1, "a number")] = 0.5
