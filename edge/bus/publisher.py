"""The station's end of the bus."""

from collections.abc import Sequence

import zmq

from edge.bus.answerer import Answerer
from edge.bus.listening import Listener
from edge.bus.wire import VERDICT_TOPIC, Message, Triggering, command_endpoint, encode
from edge.errors import EdgeError

_OFFER_MS = 100
_LAST_WORDS_MS = 1000
_MAX_SUBSCRIPTION_BYTES = 1024
_BUSY_CURE = "stop the station that is running there, or publish on another port"


class Publisher:
    """An XPUB socket, for one thread at a time. It keeps `backlog` messages for each subscriber that lags."""

    def __init__(self, endpoint: str, backlog: int = 10_000, keys: str | None = None) -> None:
        self._listener, self._asked_endpoint = Listener(keys), endpoint
        limits = {"sndhwm": backlog, "sndtimeo": _OFFER_MS, "maxmsgsize": _MAX_SUBSCRIPTION_BYTES}
        try:
            self._socket = self._listener.bind(zmq.XPUB, endpoint, _BUSY_CURE, **limits)
        except EdgeError:
            self.close()
            raise
        self._prefixes: set[bytes] = set()
        self.set_lossless(False)
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)  # with the port that `*` chose

    def open_commands(self, port: int | None = None) -> Answerer:
        """The command socket: on the same interface, behind the same keys, and closed along with this one."""
        return Answerer(self._listener, command_endpoint(self._asked_endpoint, port))

    def set_lossless(self, lossless: bool) -> None:
        """Choose who gives way when a backlog is full: the publisher, or the subscriber, who then misses messages."""
        self._socket.setsockopt(zmq.XPUB_NODROP, lossless)
        self._socket.linger = -1 if lossless else _LAST_WORDS_MS

    @property
    def has_verdict_subscriber(self) -> bool:
        """As of the last `wait`."""
        return any(VERDICT_TOPIC.startswith(prefix) for prefix in self._prefixes)

    def offer(self, message: Message | Triggering) -> bool:
        """Send to every subscriber. When lossless, a backlog that stays full for 0.1 s means to none, and False."""
        try:
            self._socket.send_multipart(encode(message))
        except zmq.Again:
            return False
        return True

    def wait(self, timeout_s: float, descriptors: Sequence[int | zmq.Socket[bytes]] = ()) -> None:
        """Sleep until a subscriber comes or goes, or one of `descriptors` can be read."""
        readable, _, _ = zmq.select([self._socket, *descriptors], [], [], max(timeout_s, 0.001))
        if self._socket in readable:
            notice = self._socket.recv()
            if notice.startswith(b"\x01"):
                self._prefixes.add(notice[1:])
            elif notice.startswith(b"\x00"):
                self._prefixes.discard(notice[1:])

    def close(self) -> None:
        """Deliver the backlogs: for as long as it takes when lossless, otherwise for a second."""
        self._listener.close()
