"""The section [conveyor]."""

from msgspec import Struct


class ConveyorConfig(Struct, frozen=True, kw_only=True):
    """The node that drives the ejectors."""
