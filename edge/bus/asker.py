"""A node's end of a station's command socket."""

from contextlib import suppress

import msgspec
import zmq

from edge.bus.connecting import connect
from edge.commands import Answer, Command


class Asker:
    """Never waits. `socket` can be polled for answers."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], endpoint: str, keys: str | None = None) -> None:
        self.socket = context.socket(zmq.DEALER)
        self.socket.immediate = True  # a trigger that waited for the station to come back would ask about another part
        connect(self.socket, endpoint, keys)

    def ask(self, command: Command) -> bool:
        """False if the station cannot be reached now."""
        try:
            self.socket.send(msgspec.json.encode(command), zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True

    def answers(self) -> list[Answer]:
        """Those that have come. One that cannot be read counts as lost."""
        answers = []
        while self.socket.poll(0):
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                answers.append(msgspec.json.decode(self.socket.recv_multipart()[-1], type=Answer))
        return answers
