"""The section [plant]."""

from msgspec import Struct


class PlantConfig(Struct, frozen=True, kw_only=True):
    """Commands, keys and metrics."""
