"""Real stations on spectra: files, a followed folder, a socket, and the conveyor node on mock pins."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import zmq
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from edge.bus.errand import ask_station
from edge.bus.publisher import Publisher
from edge.commands import LoadRecipe, Pictures, Ping, Snapshot, Trigger
from edge.config import Config, StationConfig, load_config
from edge.config.conveyor import ConveyorConfig, EncoderConfig, EyeConfig, GateConfig, LinkConfig
from edge.config.spectra import SpectraConfig
from edge.doctor.station import ask_station as listen
from edge.doctor.station import check_source
from edge.errors import EdgeError
from edge.inspection.recipe import save_recipe
from edge.learn.spectra.teach import spectral_method, teach_spectra
from edge.messages import BusVerdict, Status
from edge.nodes.conveyor.node import Node
from edge.spectra.spectrum import Labelled, Spectra
from edge.station.choices import Choices
from edge.station.clock import Clock
from edge.station.shelf import load_for_station
from edge.station.sources import open_for_station
from edge.station.spectra.pairing import Match, Pairing
from edge.station.station import Station
from tests.plant import PATIENCE_S, eventually, free_port

NM = np.linspace(1000, 1390, 40)
CLEAN = {"good": 1 + np.sin(NM / 50) / 3, "bad": 1 + np.cos(NM / 30) / 3}
HEADER = ",".join(f"{each:g}" for each in NM) + "\n"
MANUAL = (Path(__file__).parents[3] / "docs/spectra-live.md").read_text()
ANY_PORT = "tcp://127.0.0.1:*"


def row(kind):
    return ",".join(f"{each:.6f}" for each in CLEAN[kind]) + "\n"


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    labels = ["good", "bad"] * 30
    values = np.array([CLEAN[label] for label in labels]) + np.random.default_rng(0).normal(0, 0.01, (60, len(NM)))
    labelled = Labelled(Spectra(NM, values, labels), labels, None, [])
    path = tmp_path_factory.mktemp("recipes") / "species.recipe"
    save_recipe(teach_spectra(labelled, method=spectral_method("simca")).recipe, path)
    return path


class Running(ExitStack):
    def __init__(self, recipe, source=ANY_PORT, spectra=None, **settings):
        super().__init__()
        station = StationConfig(recipe=str(recipe), source=str(source), **settings)
        config = Config(station=station, spectra=spectra or SpectraConfig())
        self.source, publisher = open_for_station(str(source), config), Publisher(ANY_PORT)
        self.endpoint, self.sent, self.pings, stop = publisher.endpoint, [], [], Event()
        hooks = {"on_message": self.sent.append, "on_progress": lambda: self.pings.append(1)}
        inspector = load_for_station(str(recipe), config, self.source)
        running = ThreadPoolExecutor(1).submit(
            Station(config, self.source, inspector, publisher, stop, Clock(), **hooks).run
        )
        self.callback(running.result, PATIENCE_S)
        self.callback(stop.set)
        self.context = zmq.Context()
        self.callback(self.context.destroy, 0)
        self.sender = self.context.socket(zmq.PUSH)
        if source == ANY_PORT:
            self.sender.connect(self.source.name)
        eventually(lambda: any(isinstance(each, Status) and each.state == "running" for each in self.sent))

    def send(self, kind, **more):
        self.sender.send_json({"wavelengths": NM.tolist(), "values": CLEAN[kind].tolist(), **more})

    def verdicts(self, count=0):
        eventually(lambda: sum(isinstance(each, BusVerdict) for each in self.sent) >= count)
        return [each for each in self.sent if isinstance(each, BusVerdict)]

    def refusal(self, command):
        try:
            return ask_station(self.endpoint, command).error
        except EdgeError as error:
            return str(error)


def test_the_command_replays_a_table_in_order_and_finishes(recipe, tmp_path):
    (table := tmp_path / "day.csv").write_text(HEADER + (row("good") + row("bad")) * 400 + "1,2\n")
    endpoint, edge = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "edge"]
    with subprocess.Popen([*edge, "run", "--recipe", recipe, "--source", table, "--publish", endpoint]) as station:
        heard = subprocess.run([*edge, "watch", endpoint, "--json"], capture_output=True, timeout=90).stdout
    verdicts = [json.loads(line) for line in heard.splitlines()]
    assert [each["outcome"] for each in verdicts] == ["pass", "reject"] * 400 + ["error"]
    assert [each["source"] for each in verdicts] == [f"{table}:{line}" for line in range(2, 803)]
    assert (station.returncode, verdicts[0]["origin"]) == (1, "replay")


def test_a_triggered_replay_gives_a_row_for_each_trigger(recipe, tmp_path):
    (tmp_path / "day.csv").write_text(HEADER + row("good") + row("bad") + row("good"))
    with Running(recipe, tmp_path, parts="triggered", wait_for_subscriber_s=0) as station:
        assert [station.refusal(Trigger(id=each)) for each in (7, 9)] == [None, None]
        assert [(each.trigger, each.outcome) for each in station.verdicts(2)] == [(7, "pass"), (9, "reject")]


def test_a_burst_and_malformed_messages_all_get_verdicts(recipe):
    wrong = [b"", b"\xff", b"[" * 9999, b" " * 2**21, b'{"wavelengths": [1, 2], "values": [1], "trigger": 4}']
    wrong += [b'{"wavelengths": [1, 1], "values": [1, 2]}', b'{"wavelengths": [1, 2], "values": [NaN, 2]}']
    with Running(recipe) as station:
        eventually(lambda: station.pings)  # while idle
        for message in wrong:
            station.sender.send(message)
        for number in range(2000):
            station.send("good", name=str(number))
        station.send("bad", wavelengths=NM[::-1].tolist(), values=CLEAN["bad"][::-1].tolist())
        verdicts = station.verdicts(2008)
    assert [each.outcome for each in verdicts] == ["error"] * 7 + ["pass"] * 2000 + ["reject"]
    assert [each.source for each in verdicts[7:-1]] == list(map(str, range(2000)))
    assert (verdicts[4].trigger, station.sent[-1].state, station.sent[-1].dropped) == (4, "stopped", 0)


def test_the_manuals_sender_and_config(recipe, tmp_path):
    sender, toml = (re.search(rf"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("python", "toml"))
    (tmp_path / "line.toml").write_text(toml)
    assert load_config(tmp_path / "line.toml").station.source == "tcp://127.0.0.1:5560"
    with Running(recipe) as station:
        subprocess.run([sys.executable, "-c", sender.replace("tcp://127.0.0.1:5560", station.source.name)], check=True)
        (verdict,) = station.verdicts(1)
    assert (verdict.source, verdict.outcome, "1390" in verdict.reason) == ("board 17", "error", True)


def test_what_is_for_pictures_is_refused(recipe, edge_command, tmp_path):
    with Running(recipe) as station:
        assert "is a recipe for pictures" in station.refusal(LoadRecipe(name="softwood"))
        assert station.refusal(LoadRecipe(name="species")) is None
        for command in (Snapshot(), Pictures(run=ask_station(station.endpoint, Ping()).run, part=0)):
            assert "spectra, not pictures" in station.refusal(command)
        assert "spectra, not pictures" in edge_command("capture", tmp_path, "--station", station.endpoint).stderr
    (tmp_path / "a.csv").write_text(HEADER + row("good"))
    assert "spectra, not pictures" in edge_command("capture", tmp_path, "--source", tmp_path).stderr
    for wrong in ({"recipe": "softwood", "source": ANY_PORT}, {"recipe": str(recipe), "source": "sim"}):
        config = Config(station=StationConfig(**wrong))
        assert [each.level for each in check_source(config, None, Choices(config))] == ["ok", "fault"]
    with pytest.raises(EdgeError, match="recipe for spectra, but the source gives pictures"):
        load_for_station(str(recipe), config, open_for_station("sim", config))


def test_capture_uses_the_services_config(edge_command, tmp_path, monkeypatch):
    (config := tmp_path / "edge.toml").write_text("station.colour = 1")
    monkeypatch.setattr("edge.config.SERVICE_CONFIG", config)
    assert f"{config}: station.colour is not a setting" in edge_command("capture", tmp_path).stderr


def test_a_followed_folder_that_vanishes_is_an_outage(recipe, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    (folder / "old.csv").write_text(HEADER + row("good"))
    with Running(recipe, folder, follow=True) as station:
        folder.rename(tmp_path / "away")
        eventually(lambda: heartbeat(station).state == "blind")
        (tmp_path / "away").rename(folder)
        (folder / "new.csv").write_text(HEADER + row("bad"))
        assert [(each.outcome, each.origin) for each in station.verdicts(1)] == [("reject", "live")]


def heartbeat(station):
    return listen(Config(station=StationConfig(publish=station.endpoint)), PATIENCE_S)


def test_no_spectrum_answers_another_parts_trigger():
    """Parts at random spacing, whose spectra are prompt, late or missing."""
    chance, matched = np.random.default_rng(0), 0
    for _ in range(300):
        pairing, events, asked_s, came_s = Pairing(SpectraConfig()), [], 0.0, 0.0
        for part in range(20):
            asked_s += chance.choice([0.1, 0.7, 2, 6])
            events.append((asked_s, part, True))
            if chance.random() > 0.1:
                came_s = max(came_s + 1e-6, asked_s + chance.choice([0.05, 0.05, 0.05, 0.9, 4.9]))
                events.append((came_s, part, False))
        answers = []
        for now_s, part, is_trigger in sorted(events):
            answers += pairing.overdue(now_s)
            match = pairing.trigger(part, now_s) or Match() if is_trigger else pairing.match(now_s, None)
            assert match.trigger in (None, part)
            matched += match.trigger is not None
            answers += [*match.doubted] + [part] * (match.trigger is not None)
        assert sorted(answers + pairing.overdue(np.inf)) == list(range(20))
    assert matched > 1000


def test_a_sender_that_names_its_triggers_may_skip_one(recipe):
    with Running(recipe, parts="triggered", spectra=SpectraConfig(answer_ms=60_000, lost_ms=60_000)) as station:
        triggers = station.context.socket(zmq.SUB)
        triggers.subscribe(b"trigger")
        triggers.connect(station.endpoint)
        eventually(lambda: station.refusal(Trigger(id=1)) or triggers.poll(50))
        station.refusal(Trigger(id=2))
        eventually(lambda: json.loads(triggers.recv_multipart()[1])["id"] == 2)
        station.send("good", trigger=2)
        assert [(each.trigger, each.outcome) for each in station.verdicts(1)] == [(2, "pass")]
    assert {(each.trigger, each.outcome) for each in station.verdicts()[1:]} == {(1, "error")}


def test_the_conveyor_ejects_the_bad_the_late_and_the_doubtful(recipe, monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", pins := MockFactory())
    monkeypatch.setattr("edge.nodes.conveyor.core.FROZEN_S", 60)  # a loaded machine is no frozen node
    with Running(recipe, parts="triggered", spectra=SpectraConfig(answer_ms=1500, lost_ms=60_000)) as station:
        commands = f"tcp://127.0.0.1:{heartbeat(station).command_port}"
        config = ConveyorConfig(
            eye=EyeConfig(pin=4),
            encoder=EncoderConfig(pin=5, mm_per_count=10),
            gates=(GateConfig(name="reject", pin=17, distance_mm=300),),
            stations=(LinkConfig(endpoint=station.endpoint, commands=commands),),
            verdict_ms=30_000,
            silence_ms=30_000,
        )
        triggers = station.context.socket(zmq.SUB)
        triggers.subscribe(b"trigger")
        triggers.connect(station.endpoint)
        pins.pin(4)._set_pull = lambda pull: None  # the eye holds its wire low, against the pull
        node, stop, told = Node(config, None, lambda text: told.append(text)), Event(), []
        station.enter_context(node)
        counts = ThreadPoolExecutor(1).submit(node.run, stop)
        station.callback(counts.result)
        station.callback(stop.set)

        def turn(counts):
            for _ in range(counts):
                pins.pin(5).drive_low()
                pins.pin(5).drive_high()
                time.sleep(0.002)

        def is_ejected(*spectra, verdicts):
            expected, decided = len(station.verdicts()) + verdicts, tally.passed + tally.rejected + 1
            pins.pin(4).drive_high()
            turn(6)
            pins.pin(4).drive_low()
            assert triggers.poll(PATIENCE_S * 1000) and triggers.recv_multipart()
            for kind in spectra:
                station.send(kind)
            station.verdicts(expected)
            eventually(lambda: tally.passed + tally.rejected == decided)
            pins.pin(17).clear_states()
            turn(45)
            time.sleep(0.1)
            return any(each.state for each in pins.pin(17).states)

        tally = node._conveyor.counts
        eventually(lambda: "sorting" in told)
        turn(45)
        eventually(lambda: not pins.pin(17).state)
        assert not is_ejected("good", verdicts=1)
        assert is_ejected("bad", verdicts=1)
        assert is_ejected(verdicts=1)  # a good part, whose spectrum is late
        assert is_ejected("good", "bad", verdicts=3)  # and comes while a bad one is there
        assert not is_ejected("good", verdicts=1)
        assert is_ejected(verdicts=1)  # its spectrum never comes
        assert is_ejected("good", verdicts=2)
