"""The section [station]."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.config.fields import path, text, within
from edge.files import STARTER_NAMES

CAMERA_SOURCES = ("camera", *(f"camera:{number}" for number in range(16)))
DEVICE_SOURCES = ("sim", *CAMERA_SOURCES)  # every other source is a path, or an endpoint
_SCHEMES = ("tcp://", "ipc://")
_SOURCE = path('"camera", "sim", the path of a folder, a video or a table, or an endpoint', DEVICE_SOURCES, _SCHEMES)


def is_endpoint(source: str) -> bool:
    return source.startswith(_SCHEMES)


class StationConfig(Struct, frozen=True, kw_only=True):
    """The daemon. Where a setting is None, the source or the machine decides."""

    name: Annotated[str, text('a name such as "top"')] = "edge"
    recipe: Annotated[str, path("a recipe file's path", STARTER_NAMES)] | None = None
    source: Annotated[str, _SOURCE] | None = None
    data: Annotated[str, path("the path of a folder")] | None = None
    follow: Annotated[bool, Meta(description="true or false")] = False
    publish: Annotated[str, text('an endpoint such as "tcp://127.0.0.1:5556"')] = "tcp://127.0.0.1:5556"
    fps: Annotated[float, within(0.001, 100_000, "a number")] | None = None
    frames: Annotated[int, within(1, 10**12)] | None = None
    workers: Annotated[int, within(1, 64)] | None = None
    queue_frames: Annotated[int, within(1, 1000)] = 2
    wait_for_subscriber_s: Annotated[float, within(0, 86_400, "a number")] | None = None
    parts: (
        Annotated[Literal["tracked", "frames", "triggered"], Meta(description='"tracked", "frames" or "triggered"')]
        | None
    ) = None
    mm_per_pixel: Annotated[float, within(0.0001, 1000, "a number")] | None = None
