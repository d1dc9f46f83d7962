from types import SimpleNamespace

import pytest
import zmq
from msgspec.structs import replace

from edge.bus.asker import Asker
from edge.bus.publisher import Publisher
from edge.bus.subscriber import follow, subscribe
from edge.bus.wire import decode, encode
from edge.commands import Ping
from edge.errors import EdgeError, WrongCallError
from edge.messages import Line, Stretch
from tests.plant import eventually, free_port, status, verdict

STRETCH = Stretch(station="top", run="a", origin="replay", next_seq=0, start=Line(0, 0), end=Line(1, 0))


def warnings_for(*script):
    """Follow a socket that plays the script, in which None is a silence."""
    script, warnings = list(script), []
    socket = SimpleNamespace(poll=lambda *_: script[0] or script.pop(0), recv_multipart=lambda: encode(script.pop(0)))
    assert list(follow(socket, warnings.append))[-1].is_last
    return warnings


def test_messages_survive_the_wire_and_strangers_do_not():
    for message in (verdict(3), status("running", 4)):
        assert decode(encode(message)) == message
    for frames in ([b"verdict"], [b"verdict", b"{"], [b"status", b"{}"], [b"other", b"{}"]):
        assert decode(frames) is None
    assert decode(encode(replace(verdict(0), schema=2))) is None


def test_a_connection_is_given_up_within_seconds_whether_idle_sending_or_opening():
    with zmq.Context() as context, Asker(context, f"tcp://127.0.0.1:{free_port()}").socket as socket:
        idle_ms = 1000 * (socket.tcp_keepalive_idle + socket.tcp_keepalive_cnt * socket.tcp_keepalive_intvl)
        assert all(0 < limit_ms <= 7000 for limit_ms in (idle_ms, socket.tcp_maxrt, socket.connect_timeout))


def test_a_whole_run_gives_no_warning():
    assert warnings_for(status("waiting", 0), verdict(0), status("running", 1), verdict(1), status("finished", 2)) == []


def test_every_missed_verdict_is_told():
    assert warnings_for(verdict(2), verdict(5), status("stopped", 8)) == [
        "joined late: missed seq 0 to 1",
        "gap: missed seq 3 to 4",
        "gap: missed seq 6 to 7",
    ]


def test_silence_and_a_restart_are_told():
    assert warnings_for(None, verdict(0), None, verdict(0, "b"), status("finished", 1, "b")) == [
        "no station yet; still listening",
        "the station has gone silent; still listening",
        "the station has started again",
    ]


@pytest.mark.parametrize("endpoint", ["5556", "127.0.0.1:5556", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", "ipc://"])
def test_a_bad_endpoint_is_a_wrong_call(endpoint):
    with pytest.raises(WrongCallError, match="such as tcp"):
        Publisher(endpoint)
    with pytest.raises(WrongCallError, match="such as tcp"), subscribe(endpoint):
        pass


def test_a_port_in_use():
    first = Publisher("tcp://localhost:*")
    with pytest.raises(EdgeError, match="is in use"):
        Publisher(first.endpoint)
    first.close()


def test_stretches_go_only_to_those_who_ask():
    assert warnings_for(STRETCH, verdict(0), status("finished", 1)) == []
    for stretches, first in [(False, verdict(0)), (True, STRETCH)]:
        publisher = Publisher("tcp://127.0.0.1:*")
        with subscribe(publisher.endpoint, stretches=stretches) as socket:
            while not publisher.has_verdict_subscriber:
                publisher.wait(1)
            publisher.offer(STRETCH)
            publisher.offer(verdict(0))
            assert decode(socket.recv_multipart()) == first
        publisher.close()


def test_an_answer_that_cannot_be_read_is_skipped():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as station:
        asker = Asker(context, f"tcp://127.0.0.1:{station.bind_to_random_port('tcp://127.0.0.1')}")
        with asker.socket:
            eventually(lambda: asker.ask(Ping()))
            sender, _ = station.recv_multipart()
            for frames in ([b"\xff"], [b"{}", b"["], [b'{"id": 5, "station": "top", "run": "a", "now_s": 1}']):
                station.send_multipart([sender, *frames])
            assert [answer.id for answer in eventually(asker.answers)] == [5]
