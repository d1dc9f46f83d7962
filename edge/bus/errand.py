"""One command to a station, by someone who knows only where it publishes and can wait."""

import zmq

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission, connect
from edge.bus.subscriber import SILENCE_S
from edge.bus.wire import STATUS_TOPIC, command_endpoint, decode
from edge.commands import Answer, Command
from edge.errors import EdgeError
from edge.messages import Status

_PATIENCE_MS = round(2 * SILENCE_S * 1000)


def ask_station(endpoint: str, command: Command, keys: str | None = None) -> Answer:
    """Waits for as long as the station's heart beats. An answer that is an error is raised."""
    check_admission(endpoint, keys)
    with zmq.Context() as context, context.socket(zmq.SUB) as statuses:
        statuses.subscribe(STATUS_TOPIC)  # not verdicts: a station may be waiting for someone who takes those
        connect(statuses, endpoint, keys)
        if (status := _heartbeat(statuses)) is None:
            raise EdgeError(f"{endpoint}: no station is running there; start it, or give the endpoint it publishes on")
        commands = command_endpoint(endpoint, status.command_port)
        asker = Asker(context, commands, keys)
        with asker.socket:
            if not (asker.socket.poll(_PATIENCE_MS, zmq.POLLOUT) and asker.ask(command)):
                raise EdgeError(f"{commands}: the station's command port cannot be reached; open it in the firewall")
            while not (answers := asker.answers()):
                if asker.socket not in zmq.select([asker.socket, statuses], [], [], SILENCE_S)[0]:
                    beat = _heartbeat(statuses)
                    if (beat is None or beat.run != status.run) and not asker.socket.poll(0):
                        raise EdgeError(f"{endpoint}: the station ended before it answered; its own output says why")
    if answers[0].error:
        raise EdgeError(f"{endpoint}: {answers[0].error}")
    return answers[0]


def _heartbeat(statuses: zmq.Socket[bytes]) -> Status | None:
    message = decode(statuses.recv_multipart()) if statuses.poll(_PATIENCE_MS) else None
    return message if isinstance(message, Status) and not message.is_last else None
