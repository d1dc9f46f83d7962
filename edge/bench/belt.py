"""The fastest belt that a machine can serve."""

from typing import NamedTuple

from edge.bench.results import Row, Timing


class Belt(NamedTuple):
    view_mm: float  # of belt in a frame, along its travel
    overlap: float  # the share of a frame that the next one shows again
    camera_fps: float | None = None

    def metres_per_second(self, row: Row) -> float:
        timing = busiest(row)
        fps = 1000 * timing.threads / timing.p99_ms
        return self.view_mm / 1000 * (1 - self.overlap) * min(fps, self.camera_fps or fps)

    def __str__(self) -> str:
        camera = f"at most {self.camera_fps:g} frames a second" if self.camera_fps else "a camera that keeps up"
        return (
            f"Belt speed = {self.view_mm:g} mm in view x (1 - {self.overlap:.0%} overlap) x cores / the 99th "
            f"percentile of a frame's time with all cores busy, given {camera}. "
            "It is an upper limit: capture, tracking, blur and the ejector's delay are left out."
        )


def busiest(row: Row) -> Timing:
    return row.all_cores or row.one_core
