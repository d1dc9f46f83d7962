"""The section [sim]."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.config.fields import within

_VIEW_MM = (416, 312)  # 0.1 mm to a pixel at 13 MP
_LEAST_ROOM = 3.8  # for each seed, in squares of its length; with less, seeds dropped at random find no free place


class SimConfig(Struct, frozen=True, kw_only=True):
    """The simulated belt. The scene `stills` heeds only the first four settings."""

    width_px: Annotated[int, within(64, 4160)] = 832
    height_px: Annotated[int, within(64, 3120)] = 624
    seed: Annotated[int, within(0, 2**32 - 1)] = 0
    defective_share: Annotated[float, within(0, 1, "a number")] = 0.5

    scene: Annotated[Literal["stills", "seeds", "boards"], Meta(description='"stills", "seeds" or "boards"')] = "stills"
    parts: Annotated[int, within(1, 10**12)] | None = None

    speed_mm_s: Annotated[float, within(1, 10_000, "a number")] = 300
    stop_every_s: Annotated[float, within(0.01, 86_400, "a number")] | None = None
    stop_for_s: Annotated[float, within(0, 86_400, "a number")] = 1
    ramp_s: Annotated[float, within(0.001, 60, "a number")] = 0.5

    fps: Annotated[float, within(0.1, 1000, "a number")] = 14
    epoch_s: Annotated[float, within(-(10**10), 10**10, "a number")] | None = None
    exposure_us: Annotated[float, within(0, 100_000, "a number")] = 500
    readout_ms: Annotated[float, within(0, 200, "a number")] = 10
    uneven_light: Annotated[float, within(0, 0.9, "a number")] = 0.15
    dark_parts: Annotated[bool, Meta(description="true or false")] = False

    seeds_in_view: Annotated[float, within(0.1, 2000, "a number")] = 20
    seed_length_mm: Annotated[float, within(2, 40, "a number")] = 14
    touching_share: Annotated[float, within(0, 1, "a number")] = 0.05

    board_length_mm: Annotated[float, within(100, 10_000, "a number")] = 300
    board_gap_mm: Annotated[float, within(10, 10_000, "a number")] = 150

    def __post_init__(self) -> None:
        width_mm, height_mm = self.width_px * self.mm_per_pixel, self.height_px * self.mm_per_pixel
        most = int(width_mm * (height_mm - 2 * self.seed_length_mm) / (_LEAST_ROOM * self.seed_length_mm**2))
        if self.scene == "seeds" and self.seeds_in_view > most:
            raise ValueError(
                f"seeds_in_view is {self.seeds_in_view:g}, more than the belt has room for; "
                f"give up to {most}, or a smaller seed_length_mm"
            )

    @property
    def mm_per_pixel(self) -> float:
        return max(_VIEW_MM[0] / self.width_px, _VIEW_MM[1] / self.height_px)
