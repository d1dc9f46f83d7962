"""The socket on which an instrument hands a station its spectra."""

import zmq

from edge.bus.listening import Listener
from edge.errors import EdgeError

_HANG_UP_BYTES = 8 * 2**20
_BACKLOG = 16  # for each sender; beyond it the sender waits, so nothing is lost


class Intake:
    """A PULL socket, for one thread at a time."""

    def __init__(self, endpoint: str, keys: str | None) -> None:
        self._listener = Listener(keys)
        cure = "stop the station that is running there, or give the source another port"
        try:
            self._socket = self._listener.bind(zmq.PULL, endpoint, cure, maxmsgsize=_HANG_UP_BYTES, rcvhwm=_BACKLOG)
        except EdgeError:
            self.close()
            raise
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def take(self, timeout_s: float) -> list[bytes] | None:
        return self._socket.recv_multipart() if self._socket.poll(round(timeout_s * 1000)) else None

    def close(self) -> None:
        self._listener.close()
