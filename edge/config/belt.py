"""The section [belt]."""

from msgspec import Struct


class BeltConfig(Struct, frozen=True, kw_only=True):
    """How parts are found and followed."""
