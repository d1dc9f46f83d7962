"""A listener's end of the bus."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import zmq

from edge.bus.wire import ENDPOINT_CURE, HEARTBEAT_S, TOPICS, Message, checked_endpoint, decode
from edge.errors import WrongCallError
from edge.messages import BusVerdict, Status

SILENCE_S = 4 * HEARTBEAT_S


@contextmanager
def subscribe(endpoint: str) -> Iterator[zmq.Socket[bytes]]:
    """A socket for a station's verdicts and status. The station need not be there yet."""
    address = checked_endpoint(endpoint)
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger = 0
        for topic in TOPICS:
            socket.subscribe(topic)
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            raise WrongCallError(f"{endpoint}: is no station's address; {ENDPOINT_CURE}") from error
        yield socket


def follow(socket: zmq.Socket[bytes], warn: Callable[[str], None], silence_s: float = SILENCE_S) -> Iterator[Message]:
    """Every message up to the station's last status. `warn` is told of gaps, restarts and silence."""
    run: str | None = None
    expected = 0
    while True:
        if not socket.poll(round(silence_s * 1000)):
            warn("the station has gone silent; still listening" if run else "no station yet; still listening")
            socket.poll()
        if (message := decode(socket.recv_multipart())) is None:
            warn("skipped a message that this release cannot read")
            continue
        if run not in (None, message.run):
            warn("the station has started again")
            expected = 0
        seq = message.seq if isinstance(message, BusVerdict) else message.next_seq
        if seq > expected:
            warn(f"{'gap' if run else 'joined late'}: missed seq {expected} to {seq - 1}")
        run, expected = message.run, seq + isinstance(message, BusVerdict)
        yield message
        if isinstance(message, Status) and message.is_last:
            return
