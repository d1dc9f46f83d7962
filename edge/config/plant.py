"""The section [plant]."""

from typing import Annotated

from msgspec import Struct

from edge.config.fields import path, text, within


class PlantConfig(Struct, frozen=True, kw_only=True):
    """Commands, keys and metrics."""

    keys: Annotated[str, path("the folder that `edge keys` made")] | None = None
    command_port: Annotated[int, within(1, 65_535)] | None = None
    recipes: Annotated[str, path("the path of a folder of recipes")] | None = None
    journal_mb: Annotated[float, within(0, 4096, "a number")] = 32.0
    pictures_mb: Annotated[float, within(0, 4096, "a number")] = 48.0
    metrics_port: Annotated[int, within(1, 65_535)] | None = None
    metrics_host: Annotated[str, text('an address of this machine, or "0.0.0.0" for all')] = "127.0.0.1"
