"""Endpoints, topics and bodies: what both ends of the bus agree on."""

import re

import msgspec

from edge.errors import WrongCallError
from edge.messages import SCHEMA, BusVerdict, Origin, Status, Stretch


class Triggering(msgspec.Struct, kw_only=True):
    """A trigger that a station on a live source of spectra has taken. It is for instruments, and no node reads it."""

    schema: int = SCHEMA
    station: str
    run: str
    origin: Origin = "live"
    id: int


Message = BusVerdict | Status | Stretch
VERDICT_TOPIC, STATUS_TOPIC, BELT_TOPIC = b"verdict", b"status", b"belt"
TOPICS: dict[bytes, type[Message]] = {STATUS_TOPIC: Status, VERDICT_TOPIC: BusVerdict, BELT_TOPIC: Stretch}
HEARTBEAT_S = 0.5
ENDPOINT_CURE = "give an endpoint such as tcp://127.0.0.1:5556"
_TOPIC_OF: dict[type, bytes] = {Triggering: b"trigger"} | {kind: topic for topic, kind in TOPICS.items()}


def encode(message: Message | Triggering) -> list[bytes]:
    return [_TOPIC_OF[type(message)], msgspec.json.encode(message)]


def decode(frames: list[bytes]) -> Message | None:
    """None for anything that is not a message of this schema."""
    try:
        topic, body = frames
        message = msgspec.json.decode(body, type=TOPICS[topic])
    except (ValueError, KeyError, RecursionError, msgspec.DecodeError):
        return None
    return message if message.schema == SCHEMA else None


def checked_endpoint(endpoint: str) -> str:
    """The endpoint as ZeroMQ takes it. Left alone, it reads port 99999 as 34463, and cannot bind `localhost`."""
    tcp = re.fullmatch(r"tcp://[\w.*-]+:(?:\*|(\d{1,5}))", endpoint, re.ASCII)
    if (tcp and int(tcp[1] or 0) < 2**16) or (re.fullmatch("ipc://.+", endpoint) and endpoint.isprintable()):
        return endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")
    raise WrongCallError(f"{endpoint!r} is not tcp://HOST:PORT with a port up to 65535; {ENDPOINT_CURE}")


def command_endpoint(publish: str, port: int | None = None) -> str:
    """Where the station that publishes at `publish` takes commands: on `port`, or else on the next one up."""
    address = checked_endpoint(publish)
    if address.startswith("ipc://"):
        return f"{address}.commands"
    host, _, own_port = address.rpartition(":")
    if port is None and own_port == "65535":
        raise WrongCallError(f"{publish}: leaves no port above it for commands; use a lower one")
    return f"{host}:{port or ('*' if own_port in ('*', '0') else int(own_port) + 1)}"


def from_this_machine(publish: str) -> str:
    """Where a node beside the station connects, also when that publishes on every interface."""
    return re.sub(r"^tcp://(\*|0\.0\.0\.0):", "tcp://127.0.0.1:", publish)
