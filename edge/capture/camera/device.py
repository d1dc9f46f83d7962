"""What the camera source asks of an open camera."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from edge.picture import Picture

Values = Mapping[str, float]  # by the names in LOCKED_SETTINGS

NO_PERMISSION = "this user may not use the camera; run `sudo usermod -aG video $USER` and log in again"
BUSY = "another program is using the camera; stop it, for example a running station"


class CameraInfo(NamedTuple):
    source: str
    model: str
    size: tuple[int, int]


class Range(NamedTuple):
    """The values that a setting can take."""

    least: float
    most: float
    step: float = 0.0
    slack: float = 0.0  # by how much the camera's own rounding may change a value, and
    slack_share: float = 0.0  # by what share of it

    def nearest(self, value: float) -> float:
        if self.step:
            value = self.least + round((value - self.least) / self.step) * self.step
        return min(max(value, self.least), self.most)

    def agree(self, wanted: float, reported: float) -> bool:
        return abs(reported - wanted) <= max(self.slack, self.slack_share * wanted, self.step / 2)


class Shot(NamedTuple):
    picture: Picture
    values: Values  # those that the camera reports for this frame
    settled: bool  # false while an automatic mode is searching, or a change is on its way
    missed: int  # frames that the sensor made since the shot before, and that never came


class Device(Protocol):
    """Raises EdgeError with cause and cure, or whatever its driver raises."""

    name: str  # opens this same camera again
    ranges: Mapping[str, Range]  # of each setting that it has
    frame_s: float
    readout_ms: float
    warnings: tuple[str, ...]

    def start(self, values: Values) -> None:
        """Stream with these values fixed, and the rest automatic."""

    def fix(self, values: Values) -> None:
        """Change values and end their automatic modes. Frames follow a little later."""

    def shot(self, wait_s: float) -> Shot:
        """The newest frame that has not been handed out. Raises TimeoutError if none comes."""

    def close(self) -> None:
        """Let go of the camera. Pictures that are still held stay whole."""
