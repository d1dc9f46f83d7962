"""CURVE keys: a folder of them, and sockets that use it.

    station.secret, station.public   the key of a line's stations
    node.secret                      the key of the nodes that use this folder
    allowed/NAME.public              the nodes that a station lets in
    nodes/NAME/                      node.secret and station.public, for a node on another machine

Each file holds one key in Z85, as ZeroMQ takes it.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import zmq

from edge.errors import EdgeError, WrongCallError
from edge.files import printable

STATION_SECRET, STATION_PUBLIC, NODE_SECRET = "station.secret", "station.public", "node.secret"
LOCAL_NODE = "local"
_Z85_KEY = re.compile(rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


def secure_client(socket: zmq.Socket[bytes], endpoint: str, keys_folder: str | None) -> None:
    """Call before connecting to `endpoint`. Without keys, it does nothing."""
    if keys_folder is None:
        return
    try:
        socket.curve_serverkey = read_key(Path(keys_folder, STATION_PUBLIC))
        socket.curve_secretkey = secret = read_key(Path(keys_folder, NODE_SECRET))
    except EdgeError as error:
        raise EdgeError(f"{endpoint}: {error}") from error
    socket.curve_publickey = zmq.curve_public(secret)


def read_key(path: Path) -> bytes:
    cure = "give a folder that `edge keys` made"
    try:
        key = path.read_bytes().strip()
    except OSError as error:
        raise EdgeError(f"{printable(path)}: {error.strerror}; {cure}, and that this user may read") from error
    with suppress(zmq.ZMQError):
        if _Z85_KEY.fullmatch(key) and zmq.curve_public(key):  # which refuses digits that overflow
            return key
    raise EdgeError(f"{printable(path)}: holds no key; {cure}")


def allowed_nodes(folder: Path) -> dict[str, bytes]:
    """Each node's public key by its name. A damaged file shuts out that node alone."""
    nodes = {}
    for path in sorted(folder.glob("allowed/*.public")):
        with suppress(EdgeError):
            nodes[path.stem] = read_key(path)
    return nodes


def make_keys(folder: Path) -> bool:
    """Keys for a station and the nodes on its machine. False, and nothing changes, if the folder has keys."""
    if os.path.lexists(folder / STATION_PUBLIC):
        return False
    public, secret = zmq.curve_keypair()
    _write_new(folder / STATION_SECRET, secret)
    _admit(folder, LOCAL_NODE, folder)
    _write_new(folder / STATION_PUBLIC, public)
    return True


def add_node(folder: Path, name: str) -> Path:
    """Let one more node in, and return the folder to move to its machine."""
    own = folder / "nodes" / name
    if _listing(folder, name).exists():
        raise EdgeError(f"{name}: has a key already; choose another name, or revoke that key first")
    read_key(folder / STATION_SECRET)  # a node's folder lets nobody in
    _write_new(own / STATION_PUBLIC, read_key(folder / STATION_PUBLIC))
    _admit(folder, name, own)
    return own


def revoke_node(folder: Path, name: str) -> None:
    listing, own = _listing(folder, name), folder / "nodes" / name
    if not listing.exists():
        known = ", ".join(allowed_nodes(folder)) or "none"
        raise EdgeError(f"{name}: is no node of {printable(folder)}; give one that is ({known})")
    try:
        for path in (listing, own / NODE_SECRET, own / STATION_PUBLIC):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise EdgeError(f"{printable(path)}: cannot be removed ({error.strerror}); run this as its owner") from error
    with suppress(OSError):
        own.rmdir()


def _listing(folder: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name, re.ASCII):
        raise WrongCallError(f"{name!r} is no name for a node; give up to 64 letters, digits, dots and dashes")
    return folder / "allowed" / f"{name}.public"


def _admit(folder: Path, name: str, own: Path) -> None:
    public, secret = zmq.curve_keypair()
    _write_new(own / NODE_SECRET, secret)
    _write_new(_listing(folder, name), public)


def _write_new(path: Path, key: bytes) -> None:
    mode = 0o600 if path.suffix == ".secret" else 0o644
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(key + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise EdgeError(f"{printable(path)}: cannot be made ({error.strerror}); choose a new folder") from error
