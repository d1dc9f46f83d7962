"""Opening a station's sockets, and who is let in."""

from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from threading import Thread

import zmq
from zmq.utils import z85

from edge.bus.keys import STATION_SECRET, allowed_nodes, read_key
from edge.bus.wire import ENDPOINT_CURE, checked_endpoint
from edge.errors import EdgeError, WrongCallError


def stays_on_this_machine(endpoint: str) -> bool:
    address = checked_endpoint(endpoint)
    try:
        return address.startswith("ipc://") or ip_address(address.removeprefix("tcp://").rpartition(":")[0]).is_loopback
    except ValueError:  # `*`, or the name of an interface
        return False


class Listener:
    """Makes every socket that a station binds, so that none goes without the allow-list."""

    def __init__(self, keys: str | None) -> None:
        self._secret = None if keys is None else read_key(Path(keys, STATION_SECRET))
        self._context = zmq.Context()  # its own, because ending a context is the only way to flush a socket
        self._sockets: list[zmq.Socket[bytes]] = []
        if keys is not None:
            door = self._context.socket(zmq.REP)
            door.linger = 0
            door.bind("inproc://zeromq.zap.01")  # where ZeroMQ asks; with nobody there it admits any key
            Thread(target=_guard, args=(door, Path(keys)), daemon=True).start()

    def bind(self, kind: int, endpoint: str, busy_cure: str, **options: int) -> zmq.Socket[bytes]:
        if self._secret is None and not stays_on_this_machine(endpoint):
            cure = "make them with `edge keys DIR` and give keys under [plant], or use 127.0.0.1"
            raise WrongCallError(f"{endpoint}: reaches beyond this machine, and the station has no keys; {cure}")
        socket = self._context.socket(kind)
        self._sockets.append(socket)
        for name, value in ({"linger": 0} | options).items():
            setattr(socket, name, value)
        if self._secret is not None:
            socket.curve_server, socket.curve_secretkey, socket.zap_domain = True, self._secret, b"edge"
        try:
            socket.bind(checked_endpoint(endpoint))
        except zmq.ZMQError as error:
            if error.errno == zmq.EADDRINUSE:
                raise EdgeError(f"{endpoint}: is in use; {busy_cure}") from error
            cause = f"this machine cannot listen there ({zmq.strerror(error.errno or 0)})"
            raise WrongCallError(f"{endpoint}: {cause}; {ENDPOINT_CURE}") from error
        return socket

    def close(self) -> None:
        """Returns when every socket has delivered its backlog, or has lingered for as long as it was told."""
        for socket in self._sockets:
            socket.close()
        self._context.term()


def _guard(door: zmq.Socket[bytes], keys: Path) -> None:
    """Answer ZAP requests (ZeroMQ RFC 27). The list is read each time, so a change needs no restart."""
    with door, suppress(zmq.ContextTerminated):
        while True:
            version, request, _domain, _address, _identity, mechanism, *credentials = door.recv_multipart()
            allowed = mechanism == b"CURVE" and z85.encode(credentials[0]) in allowed_nodes(keys).values()
            door.send_multipart([version, request, b"200" if allowed else b"400", b"", b"", b""])
