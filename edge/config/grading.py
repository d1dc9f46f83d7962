"""The section [grading]."""

from msgspec import Struct


class GradingConfig(Struct, frozen=True, kw_only=True):
    """The rules that grade parts."""
