import sys

import pytest

from edge.bus.sequence import Lost, Position, Sequence
from edge.commands import Answer
from edge.errors import EdgeError
from edge.nodes.bridge.broker import Broker, BrokerSettings
from edge.nodes.bridge.letters import letter_for
from edge.nodes.bridge.spool import Spool
from edge.nodes.bridge.state import claim
from tests.plant import status, verdict


def sequence_and_output(has_room=lambda: True):
    """The output holds a verdict as its seq, and a loss as its first and last."""
    output = []

    def emit(message):
        output.append((message.first_seq, message.last_seq) if isinstance(message, Lost) else message.seq)

    return Sequence(Position(), emit, has_room, "bridge"), output


def page(first_seq, *seqs):
    return Answer(id=0, station="top", run="a", now_s=0, first_seq=first_seq, verdicts=list(map(verdict, seqs)))


def test_a_gap_is_filled_as_far_as_the_journal_reaches():
    sequence, output = sequence_and_output()
    for seq in (0, 3, 7):
        sequence.hear(verdict(seq))
    assert (output, sequence.wanted().seq) == ([0], 1)
    sequence.fill(page(5, 5, 6, 7))
    sequence.fill(page(5, 5, 6, 7))
    assert (output, sequence.wanted()) == ([0, (1, 2), 3, (4, 4), 5, 6, 7], None)


def test_a_run_that_breaks_off_is_reported_and_one_that_ends_is_not():
    sequence, output = sequence_and_output()
    for message in (verdict(1), status("running", 3), verdict(0, "b"), status("stopped", 1, "b"), verdict(0, "c")):
        sequence.hear(message)
    assert output == [(0, 0), 1, (2, 2), (3, None), 0, 0]


def test_verdicts_wait_while_the_spool_is_full():
    room = []
    sequence, output = sequence_and_output(lambda: bool(room))
    sequence.hear(verdict(0))
    sequence.hear(status("running", 2))
    assert (sequence.wanted(), output) == (None, [])
    room.append(True)
    assert (sequence.wanted().seq, output) == (1, [0])


def test_the_spool_keeps_its_order_and_its_limit_and_skips_a_damaged_file(tmp_path):
    warnings, letters = [], [letter_for(verdict(seq)) for seq in range(3)]
    spool = Spool(tmp_path, 10_000, warnings.append)
    spool.add(letters[0])
    assert spool.next_batch() == letters[:1]
    for letter in letters[1:]:
        spool.add(letter)
        spool.save()
    assert spool.is_full
    sorted(tmp_path.iterdir())[1].write_bytes(b"[[")
    spool = Spool(tmp_path, 10_000, warnings.append)
    for letter in letters[::2]:
        assert spool.next_batch() == [letter]
        spool.batch_taken()
    assert (spool.is_empty, spool.is_full, len(warnings), list(tmp_path.iterdir())) == (True, False, 1, [])


def test_a_spool_that_cannot_be_written_keeps_a_bounded_queue_in_order(tmp_path):
    (folder := tmp_path / "spool").write_text("in the way")
    spool, letters = Spool(folder, 10**9, print), []
    while not spool.is_full:
        letters.append(letter_for(verdict(len(letters))))
        spool.add(letters[-1])
    handed = spool.next_batch()[:]
    assert (len(letters), spool.save()) == (20_000, False)
    folder.unlink()
    assert (spool.save(), spool.fault, spool.is_full) == (True, None, False)
    spool.batch_taken()
    assert handed + Spool(folder, 10**9, print).next_batch() == letters


def test_a_state_that_is_in_use_or_newer(tmp_path):
    with claim(tmp_path), pytest.raises(EdgeError, match="another bridge"), claim(tmp_path):
        pass
    (tmp_path / "state.json").write_text('{"version": 2, "positions": {}}')
    with pytest.raises(EdgeError, match="newer release"), claim(tmp_path):
        pass


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"address": "tcp://127.0.0.1:5556"}, "no broker's address"),
        ({"address": "localhost:99999"}, "no broker's address"),
        ({"address": "mqtt://mill:sawdust@localhost"}, "^the broker's address holds a login"),
        ({"topic": "mill/#"}, "--topic"),
        ({"ca_file": "ca.pem"}, "write mqtts://"),
        ({"address": "mqtts://localhost", "ca_file": "absent.pem"}, "absent.pem: cannot be used"),
        ({"user": "mill", "password_file": "absent"}, "absent: No such file"),
    ],
)
def test_broker_settings_that_cannot_work(settings, complaint):
    with pytest.raises(EdgeError, match=complaint):
        Broker(BrokerSettings(**{"address": "localhost"} | settings), print)


def test_the_bridge_without_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    with pytest.raises(EdgeError, match="pip install"):
        Broker(BrokerSettings("localhost"), print)
