import json
import shutil
import socket
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
import zmq
from msgspec.structs import replace

from edge.bus.asker import Asker
from edge.bus.errand import ask_station
from edge.commands import LoadRecipe, Ping, Resend, Trigger
from edge.config.plant import PlantConfig
from edge.errors import EdgeError
from edge.inspection.inspector import load_recipe
from edge.station.metrics import serve_metrics
from tests.plant import PATIENCE_S, Stations, eventually, free_port, status, verdict


@pytest.fixture
def start():
    with Stations() as stations:
        yield stations


@pytest.fixture
def context():
    context = zmq.Context()
    yield context
    context.destroy(linger=0)


def asker_of(context, station):
    asker = Asker(context, f"tcp://127.0.0.1:{station.first.command_port}")
    assert asker.socket.poll(PATIENCE_S * 1000, zmq.POLLOUT)
    return asker


def ask(asker, command):
    assert asker.ask(command)
    (answer,) = eventually(asker.answers)
    return answer


def test_commands_are_taken_one_port_up_and_a_busy_one_is_named(start):
    port = free_port()
    with (
        socket.create_server(("127.0.0.1", port + 1)),
        pytest.raises(EdgeError, match=f"{port + 1}: is in use.*command_port"),
    ):
        start(f"tcp://127.0.0.1:{port}")
    assert start(f"tcp://127.0.0.1:{port}").first.command_port == port + 1


def test_a_ping_over_ipc(start, tmp_path_factory):
    station = start(f"ipc://{tmp_path_factory.mktemp('ipc')}/bus")
    answer = ask_station(station.endpoint, Ping(id=7))
    assert (answer.id, answer.station, answer.run) == (7, "top", station.first.run)


def test_a_trigger_is_carried_by_its_verdict_or_refused(start, context):
    assert "takes no triggers" in ask(asker_of(context, start()), Trigger(id=9)).error
    station = start(parts="triggered")
    assert ask(asker_of(context, station), Trigger(id=9)).error is None
    station.feed(1)
    assert station.verdicts[0].trigger == 9


def test_the_journal_is_resent_in_pages_and_says_what_is_gone(start, context):
    station = start(journal_mb=0.1)
    station.feed(400)
    asker, run = asker_of(context, station), station.first.run
    page = ask(asker, Resend(run=run, seq=0))
    assert 0 < page.first_seq < 300
    assert page.error.startswith(f"seq 0 to {page.first_seq - 1} are gone")
    assert page.verdicts == station.verdicts[page.first_seq :][:100]
    last = ask(asker, Resend(run=run, seq=398))
    assert (last.error, last.next_seq, last.verdicts) == (None, 400, station.verdicts[398:])
    assert ask(asker, Resend(run=run, seq=10**30)).verdicts == []
    assert "0 or more" in ask(asker, Resend(run=run, seq=-1)).error
    assert "gone" in ask(asker, Resend(run="earlier", seq=0)).error


def test_malformed_commands_are_answered_and_an_oversized_one_does_no_harm(start, context):
    station = start()
    plain = context.socket(zmq.REQ)
    plain.rcvtimeo = PATIENCE_S * 1000
    plain.connect(f"tcp://127.0.0.1:{station.first.command_port}")
    nested = b'{"x":' + b"[" * 8000 + b"]" * 8000 + b"}"
    for body, asked_id in [(b"", 0), (b"\xff", 0), (b"[]", 0), (nested, 0), (b'{"command": "load", "id": 3}', 3)]:
        plain.send(body)
        answer = json.loads(plain.recv())
        assert (answer["id"], "cannot be read" in answer["error"]) == (asked_id, True)
    plain.send(b" " * 100_000)
    asker = asker_of(context, station)
    asker.socket.send_multipart([b"a", b"b"])
    assert "several frames" in eventually(asker.answers)[0].error
    assert ask(asker, Ping()).error is None


def test_an_asker_that_reads_no_answers_holds_up_no_verdict(start, context):
    station = start()
    station.feed(100)
    asker = asker_of(context, station)
    asker.socket.rcvhwm = 1
    for _ in range(1000):
        asker.ask(Resend(run=station.first.run, seq=0))
    station.feed(100)
    assert [each.seq for each in station.verdicts] == list(range(200))


def test_a_recipe_changes_by_name_and_a_bad_one_leaves_the_old(start, edge_command, recipe_path, tmp_path):
    folder = tmp_path / "recipes"
    folder.mkdir()
    shutil.copy(recipe_path, folder)
    shutil.copy(recipe_path, tmp_path / "outside.recipe")
    (folder / "torn.recipe").write_bytes(recipe_path.read_bytes()[:200])
    station, new_id = start(recipe=str(folder / "oak.recipe")), load_recipe(recipe_path).recipe.id
    for name in ("../outside", str(tmp_path / "outside.recipe"), "", "\0"):
        with pytest.raises(EdgeError, match="give one of discs, softwood, torn"):
            ask_station(station.endpoint, LoadRecipe(name=name))
    torn = edge_command("load", station.endpoint, "torn")
    assert (torn.exit_code, "torn.recipe" in torn.output, "keeps oak" in torn.output) == (1, True, True)
    station.feed(1)
    assert edge_command("load", station.endpoint, "discs").output == f"top: now inspecting with discs ({new_id})\n"
    station.feed(1)
    station.close()
    assert [each.recipe for each in station.verdicts] == ["1f", new_id]
    assert (station.sent[-1].recipe, station.sent[-1].recipe_name) == (new_id, "discs")


def test_metrics():
    port = free_port()
    with serve_metrics(PlantConfig(metrics_port=port), "top") as observe:
        for message in (verdict(0), replace(verdict(1), outcome="reject", latency_ms=30), status("warming", 0)):
            observe(message)
        for dropped in (2, 3):
            observe(replace(status("running", 2), dropped=dropped))
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
            lines = set(page.read().decode().splitlines())
        with pytest.raises(EdgeError, match="another metrics_port"), serve_metrics(PlantConfig(metrics_port=port), ""):
            pass
    assert lines >= {
        'edge_verdicts_total{outcome="reject",station="top"} 1.0',
        'edge_verdicts_total{outcome="error",station="top"} 0.0',
        'edge_dropped_total{station="top"} 3.0',
        'edge_latency_seconds_bucket{le="0.025",station="top"} 1.0',
        'edge_latency_seconds_bucket{le="0.05",station="top"} 2.0',
        'edge_state{state="running",station="top"} 1.0',
        'edge_state{state="warming",station="top"} 0.0',
        'edge_recipe_info{id="1f",name="oak",station="top"} 1.0',
    }


def test_metrics_without_their_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    with pytest.raises(EdgeError, match="pip install"), serve_metrics(PlantConfig(metrics_port=1), "top"):
        pass
