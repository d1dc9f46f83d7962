"""One command to a station, by someone who knows only where it publishes and can wait."""

from collections.abc import Iterator
from contextlib import contextmanager

import zmq

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission, connect
from edge.bus.subscriber import SILENCE_S
from edge.bus.wire import STATUS_TOPIC, command_endpoint, decode
from edge.commands import Answer, Command
from edge.errors import EdgeError
from edge.messages import Status

_PATIENCE_MS = round(2 * SILENCE_S * 1000)


class NoStationError(EdgeError):
    pass


@contextmanager
def asker_for(endpoint: str, keys: str | None) -> Iterator[tuple[Asker, zmq.Socket[bytes], Status]]:
    """A connected asker for the station that publishes there, a socket for its heartbeats, and the first of them."""
    check_admission(endpoint, keys)
    with zmq.Context() as context, context.socket(zmq.SUB) as statuses:
        statuses.subscribe(STATUS_TOPIC)  # not verdicts: a station may be waiting for someone who takes those
        connect(statuses, endpoint, keys)
        if (status := _heartbeat(statuses)) is None:
            cure = "start it, or give the endpoint it publishes on"
            raise NoStationError(f"{endpoint}: no station is running there; {cure}")
        commands = command_endpoint(endpoint, status.command_port)
        asker = Asker(context, commands, keys)
        with asker.socket:
            if not asker.socket.poll(_PATIENCE_MS, zmq.POLLOUT):
                raise EdgeError(f"{commands}: the station's command port cannot be reached; open it in the firewall")
            yield asker, statuses, status


def ask_station(endpoint: str, command: Command, keys: str | None = None) -> Answer:
    """Waits for as long as the station's heart beats. An answer that is an error is raised."""
    with asker_for(endpoint, keys) as (asker, statuses, status):
        ended = not asker.ask(command)
        while not (answers := asker.answers()):
            if ended:
                raise EdgeError(f"{endpoint}: the station ended before it answered; its own output says why")
            if asker.socket not in zmq.select([asker.socket, statuses], [], [], SILENCE_S)[0]:
                ended = (beat := _heartbeat(statuses)) is None or beat.run != status.run
    if answers[0].error:
        raise EdgeError(f"{endpoint}: {answers[0].error}")
    return answers[0]


def _heartbeat(statuses: zmq.Socket[bytes]) -> Status | None:
    message = decode(statuses.recv_multipart()) if statuses.poll(_PATIENCE_MS) else None
    return message if isinstance(message, Status) and not message.is_last else None
