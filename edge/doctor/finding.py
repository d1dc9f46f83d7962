"""The result of one check."""

from typing import Literal

from msgspec import Struct

Level = Literal["ok", "warning", "fault"]  # a fault stops the station, or keeps it from sorting well


class Finding(Struct, frozen=True):
    check: str
    level: Level
    text: str
    cure: str | None = None


def from_message(check: str, message: object, level: Level = "fault", cure: str | None = None) -> Finding:
    """An `EdgeError` or a station's warning ends in its cure, behind a semicolon. `cure` is for one that does not."""
    text, semicolon, own_cure = str(message).rpartition("; ")
    return Finding(check, level, text, own_cure) if semicolon else Finding(check, level, str(message), cure)
