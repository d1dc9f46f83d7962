"""What the camera source asks of an open camera."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from edge.picture import Picture

Values = Mapping[str, float]  # by the names in LOCKED_SETTINGS


class CameraInfo(NamedTuple):
    source: str
    model: str
    size: tuple[int, int]


class Shot(NamedTuple):
    picture: Picture
    values: Values  # those that the camera reports for this frame
    settled: bool  # false while an automatic mode says that it is searching
    missed: int  # frames that the sensor made since the shot before, and that never came


class Device(Protocol):
    """Faults are EdgeErrors, with cause and cure."""

    name: str  # opens this same camera again
    limits: Mapping[str, tuple[float, float]]  # of each setting that it has
    steps: Mapping[str, float]  # by how much a setting may be rounded
    frame_s: float
    readout_ms: float
    warnings: tuple[str, ...]

    def start(self, values: Values) -> None:
        """Stream with these values fixed, and the rest automatic."""

    def fix(self, values: Values) -> None:
        """Change values and end their automatic modes. Frames follow a little later."""

    def shot(self, wait_s: float) -> Shot | None:
        """The newest frame that has not been handed out, or None if none comes in time."""

    def close(self) -> None:
        """Let go of the camera. Pictures that are still held stay whole."""
