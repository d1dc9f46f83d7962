import stat

import pytest
import zmq

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission
from edge.bus.errand import ask_station
from edge.bus.listening import stays_on_this_machine
from edge.bus.publisher import Publisher
from edge.commands import Ping
from edge.errors import EdgeError, WrongCallError
from tests.plant import FedStation


@pytest.fixture
def keys(edge_command, tmp_path):
    assert edge_command("keys", tmp_path / "keys", "--add", "gate").exit_code == 0
    return tmp_path / "keys"


@pytest.fixture
def station(keys):
    station = FedStation(keys=str(keys))
    yield station
    station.close()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_secrets_are_private_and_never_overwritten(edge_command, keys):
    before = contents(keys)
    modes = {str(path.relative_to(keys)): stat.S_IMODE(path.stat().st_mode) for path in keys.rglob("*.secret")}
    assert modes == {"station.secret": 0o600, "node.secret": 0o600, "nodes/gate/node.secret": 0o600}
    assert edge_command("keys", keys).output == "Allowed nodes: gate, local\n"
    assert "has a key already" in edge_command("keys", keys, "--add", "gate").output
    assert edge_command("keys", keys, "--add", "../gate").exit_code == 2
    assert "is no node" in edge_command("keys", keys, "--revoke", "other").output
    assert contents(keys) == before


def test_nodes_are_added_and_revoked_while_the_station_runs(edge_command, keys, station):
    assert ask_station(station.endpoint, Ping(id=4), str(keys)).id == 4
    edge_command("keys", keys, "--add", "office")
    moved = str((keys / "nodes" / "office").rename(keys.parent / "office"))
    assert ask_station(station.endpoint, Ping(), moved).station == "top"
    edge_command("keys", keys, "--revoke", "office")
    with pytest.raises(EdgeError, match="does not allow the key"):
        ask_station(station.endpoint, Ping(), moved)
    with zmq.Context() as context:
        for folder in (moved, None):
            asker = Asker(context, f"tcp://127.0.0.1:{station.first.command_port}", folder)
            with asker.socket:
                asker.socket.poll(100, zmq.POLLOUT)
                asker.ask(Ping())
                assert not asker.socket.poll(200)


def test_a_missing_or_foreign_key_is_named(edge_command, station, tmp_path):
    edge_command("keys", tmp_path / "foreign")
    with pytest.raises(EdgeError, match="uses other keys"):
        check_admission(station.endpoint, str(tmp_path / "foreign"))
    watched = edge_command("watch", station.endpoint)
    assert (watched.exit_code, "wants a key" in watched.output) == (1, True)


def test_keys_for_a_station_that_has_none(keys):
    publisher = Publisher("tcp://127.0.0.1:*")
    check_admission(publisher.endpoint, None)
    with pytest.raises(EdgeError, match="or none"):
        check_admission(publisher.endpoint, str(keys))
    publisher.close()
    check_admission(publisher.endpoint, str(keys))


@pytest.mark.parametrize("content", [b"", b"short", b"#" * 40, b"\xff" * 40])
def test_a_damaged_key(keys, content):
    (keys / "station.secret").write_bytes(content)
    with pytest.raises(EdgeError, match="holds no key"):
        Publisher("tcp://127.0.0.1:*", keys=str(keys))


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "eth0", "192.0.2.1", "127.0.0.1.example"])
def test_nothing_is_bound_beyond_loopback_without_keys(monkeypatch, host):
    monkeypatch.setattr(zmq.Socket, "bind", lambda *_: pytest.fail("bound"))
    with pytest.raises(WrongCallError, match="has no keys"):
        Publisher(f"tcp://{host}:5556")


def test_what_stays_on_this_machine():
    assert all(map(stays_on_this_machine, ["tcp://localhost:1", "tcp://127.0.0.2:*", "ipc://bus"]))
