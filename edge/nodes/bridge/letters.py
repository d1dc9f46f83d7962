"""What goes to the broker, and under which topic."""

from urllib.parse import quote

import msgspec
from msgspec import Struct

from edge.bus.sequence import Lost
from edge.messages import BusVerdict, Status


class Letter(Struct, array_like=True):
    topic: str  # below the bridge's prefix
    body: msgspec.Raw
    retain: bool


def letter_for(message: BusVerdict | Status | Lost) -> Letter:
    kind = {BusVerdict: "verdict", Status: "status", Lost: "lost"}[type(message)]
    level = quote(message.station, safe="")  # a name may hold /, + or #, which mean something to a broker
    return Letter(f"{level}/{kind}", msgspec.Raw(msgspec.json.encode(message)), retain=kind == "status")
