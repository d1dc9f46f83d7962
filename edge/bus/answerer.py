"""The station's end of its command socket."""

from contextlib import suppress
from typing import NamedTuple, get_args

import msgspec
import zmq

from edge.bus.listening import Listener
from edge.commands import Answer, Command

MAX_COMMAND_BYTES = 98_304  # a chunk of a recipe, in base64, fits; ZeroMQ hangs up on a sender of more
_BACKLOG = 256  # for each asker, each way; one that reads no answers loses the later ones
_LAST_WORDS_MS = 200
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)
_BUSY_CURE = "the station takes commands there, so publish on another port, or give command_port under [plant]"


class Malformed(msgspec.Struct):
    id: int = 0
    error: str = ""


class Request(NamedTuple):
    sender: list[bytes]
    command: Command | Malformed


class Answerer:
    """A ROUTER socket, for one thread at a time. Never waits."""

    def __init__(self, listener: Listener, endpoint: str) -> None:
        limits = {"maxmsgsize": MAX_COMMAND_BYTES, "sndhwm": _BACKLOG, "rcvhwm": _BACKLOG, "linger": _LAST_WORDS_MS}
        self.socket = listener.bind(zmq.ROUTER, endpoint, _BUSY_CURE, **limits)
        bound = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self.port = int(bound.rpartition(":")[2]) if bound.startswith("tcp://") else None

    def take(self) -> Request | None:
        if not self.socket.poll(0):
            return None
        *sender, body = self.socket.recv_multipart()
        if sender[1:] not in ([], [b""]):  # a REQ socket puts an empty frame first
            return Request(sender[:1], Malformed(error="the command has several frames; send one JSON object"))
        return Request(sender, _decoded(body))

    def answer(self, request: Request, answer: Answer) -> None:
        self.socket.send_multipart([*request.sender, msgspec.json.encode(answer)])  # a ROUTER drops, and never blocks


def _decoded(body: bytes) -> Command | Malformed:
    try:
        return msgspec.json.decode(body, type=Command)
    except _UNREADABLE as error:
        malformed = Malformed()
        with suppress(*_UNREADABLE):
            malformed = msgspec.json.decode(body, type=Malformed)  # for its id
        *names, last = (kind.__struct_config__.tag for kind in get_args(Command))
        cure = f'send a JSON object whose "command" is {", ".join(names)} or {last}'
        return Malformed(malformed.id, f"the command cannot be read ({str(error)[:200]}); {cure}")
