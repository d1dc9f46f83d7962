"""What goes to the broker, and under which topic."""

from urllib.parse import quote

import msgspec
from msgspec import Struct

from edge.messages import SCHEMA, BusVerdict, Status


class Lost(Struct, kw_only=True):
    """Verdicts that the bridge could not get. With no `last_seq`, nobody knows whether there were any."""

    schema: int = SCHEMA
    station: str
    run: str
    first_seq: int
    last_seq: int | None
    reason: str

    def __str__(self) -> str:
        which = "on, if there were any" if self.last_seq is None else f"to {self.last_seq}"
        return f"lost the verdicts of run {self.run} from seq {self.first_seq} {which}: {self.reason}"


class Letter(Struct, array_like=True):
    topic: str  # below the bridge's prefix
    body: msgspec.Raw
    retain: bool


def letter_for(message: BusVerdict | Status | Lost) -> Letter:
    kind = {BusVerdict: "verdict", Status: "status", Lost: "lost"}[type(message)]
    level = quote(message.station, safe="")  # a name may hold /, + or #, which mean something to a broker
    return Letter(f"{level}/{kind}", msgspec.Raw(msgspec.json.encode(message)), retain=kind == "status")
