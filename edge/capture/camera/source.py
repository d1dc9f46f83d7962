"""A camera as a source."""

from collections.abc import Generator

from edge.capture.source import Frame, Source
from edge.config.camera import CameraConfig


class Camera(Source):
    moving = True

    def __init__(self, name: str, settings: CameraConfig) -> None:
        self.origin, self.fps = "live", None
        self.locked = settings
        self.frame_s = 0.0
        self.focus_range: tuple[float, float] | None = None

    def adjust(self, settings: CameraConfig) -> None:
        raise NotImplementedError

    def frames(self) -> Generator[Frame, None, None]:
        raise NotImplementedError
