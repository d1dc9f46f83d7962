"""A node's end of a station's command socket."""

import msgspec
import zmq

from edge.bus.wire import checked_endpoint
from edge.commands import Answer, Command


class Asker:
    """Never waits. `socket` can be polled for answers."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], endpoint: str) -> None:
        self.socket = context.socket(zmq.DEALER)
        # A trigger that waited for the station to come back would ask about another part.
        self.socket.linger, self.socket.immediate = 0, True
        self.socket.connect(checked_endpoint(endpoint))

    def ask(self, command: Command) -> bool:
        """False if the station cannot be reached now."""
        try:
            self.socket.send(msgspec.json.encode(command), zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True

    def answers(self) -> list[Answer]:
        """Those that have come."""
        answers = []
        while self.socket.poll(0):
            answers.append(msgspec.json.decode(self.socket.recv(), type=Answer))
        return answers
