"""Connecting to a station, and finding out why it stays silent."""

import zmq
from zmq.utils.monitor import recv_monitor_message

from edge.bus.keys import secure_client
from edge.bus.wire import ENDPOINT_CURE, checked_endpoint
from edge.errors import EdgeError, WrongCallError

_PROBE_MS = 500
_UNACKNOWLEDGED_MS, _CONNECTING_MS = 7000, 2000
_HANG_UPS = 3  # one may be a station that was just stopping
_FAILURES = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL


def connect(socket: zmq.Socket[bytes], endpoint: str, keys: str | None) -> None:
    """The station need not be there yet. On an error the socket is closed."""
    socket.linger = 0
    # A station that lost power closes nothing; without these, its next start would never be connected to.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl, socket.tcp_keepalive_cnt = 1, 2, 1, 5
    # Those probes wait behind what is unsent, and TCP's own tries grow two minutes apart while a cable is out.
    socket.tcp_maxrt, socket.connect_timeout = _UNACKNOWLEDGED_MS, _CONNECTING_MS
    try:
        secure_client(socket, endpoint, keys)
        socket.connect(checked_endpoint(endpoint))
    except zmq.ZMQError as error:
        socket.close()
        raise WrongCallError(f"{endpoint}: is no station's address; {ENDPOINT_CURE}") from error
    except EdgeError:
        socket.close()
        raise


def check_admission(endpoint: str, keys: str | None) -> None:
    """Raise if the station that publishes at `endpoint` turns these keys away; an absent one does not.

    ZeroMQ reports that only to a monitor, and one that nobody reads blocks its socket. So this tries a connection
    of its own, which takes up to half a second a try where nothing answers.
    """
    event = None
    for _ in range(_HANG_UPS):
        event = _handshake(endpoint, keys)
        if event is None or not event & _FAILURES:
            return
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            cure = "make one with `edge keys DIR --add NAME` on the station"
            raise EdgeError(f"{endpoint}: the station does not allow the key in {keys}; {cure}")
    if keys is None:
        cause, cure = "wants a key, or is no station's publish port", "give --keys, or keys under [plant]"
    else:
        cause, cure = f"uses other keys than {keys}, or none", "give a folder that was made from the station's own"
    raise EdgeError(f"{endpoint}: {cause}; {cure}")


def _handshake(endpoint: str, keys: str | None) -> int | None:
    events = _FAILURES | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_CONNECT_RETRIED
    with zmq.Context() as context, context.socket(zmq.SUB) as probe, probe.get_monitor_socket(events) as monitor:
        connect(probe, endpoint, keys)
        event = recv_monitor_message(monitor)["event"] if monitor.poll(_PROBE_MS) else None
        probe.disable_monitor()
        return event
