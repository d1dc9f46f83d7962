"""The section [spectra]."""

from typing import Annotated

from msgspec import Struct

from edge.config.fields import within


class SpectraConfig(Struct, frozen=True, kw_only=True):
    """How long a station waits on a live instrument."""

    settle_ms: Annotated[float, within(10, 600_000, "a number")] = 1000
    answer_ms: Annotated[float, within(1, 600_000, "a number")] = 500
    lost_ms: Annotated[float, within(1, 3_600_000, "a number")] = 5000

    def __post_init__(self) -> None:
        if self.lost_ms < self.answer_ms:
            raise ValueError(f"lost_ms is {self.lost_ms:g}; give at least answer_ms, which is {self.answer_ms:g}")
