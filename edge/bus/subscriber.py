"""A listener's end of the bus."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import zmq

from edge.bus.connecting import connect
from edge.bus.wire import BELT_TOPIC, HEARTBEAT_S, STATUS_TOPIC, VERDICT_TOPIC, decode
from edge.messages import BusVerdict, Status, Stretch

SILENCE_S = 4 * HEARTBEAT_S


@contextmanager
def subscribe(endpoint: str, keys: str | None = None, *, stretches: bool = False) -> Iterator[zmq.Socket[bytes]]:
    """A socket for a station's verdicts and status, and its stretches if asked. The station need not be there yet."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        # Verdicts last: a station that waits for a subscriber starts on that one.
        for topic in [BELT_TOPIC] * stretches + [STATUS_TOPIC, VERDICT_TOPIC]:
            socket.subscribe(topic)
        connect(socket, endpoint, keys)
        yield socket


def follow(
    socket: zmq.Socket[bytes],
    warn: Callable[[str], None],
    silence_s: float = SILENCE_S,
    while_silent: Callable[[], None] = lambda: None,
) -> Iterator[BusVerdict | Status]:
    """Every verdict and status up to the station's last. `warn` is told of gaps, restarts and silence."""
    run: str | None = None
    expected = 0
    while True:
        if not socket.poll(round(silence_s * 1000)):
            while_silent()
            warn("the station has gone silent; still listening" if run else "no station yet; still listening")
            while not socket.poll(round(silence_s * 1000)):
                while_silent()
        if (message := decode(socket.recv_multipart())) is None:
            warn("skipped a message that this release cannot read")
            continue
        if isinstance(message, Stretch):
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
