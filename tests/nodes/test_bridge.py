"""The bridge as a process, between real stations and a real mosquitto."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.plant import PATIENCE_S, Stations, eventually, free_port

pytestmark = pytest.mark.skipif(not (shutil.which("mosquitto") or os.environ.get("CI")), reason="needs mosquitto")


class Plant(ExitStack):
    """A broker that keeps its sessions over a restart, and a listener that has one."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.port, self.heard = folder, free_port(), []
        self.station = self.enter_context(Stations())

    def start(self, *command, log, **options):
        with (self.folder / log).open("a") as file:
            process = self.enter_context(subprocess.Popen(list(map(str, command)), stderr=file, **options))
        self.callback(process.kill)
        return process

    def broker(self, *more):
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "max_queued_messages 0"]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true", *more]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        process = self.start("mosquitto", "-c", self.folder / "mosquitto.conf", log="broker.log")
        eventually(self._is_listening)
        return process

    def listen(self):
        client, subscribed = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False), Event()
        client.on_message = lambda _client, _data, message: self.heard.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.reconnect_delay_set(0.1, 0.1)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", 1)
        client.loop_start()
        self.callback(client.loop_stop)
        self.callback(client.disconnect)
        assert subscribed.wait(PATIENCE_S)

    def bridge(self, *arguments, address=None, **options):
        address = address or f"mqtt://127.0.0.1:{self.port}"
        command = [sys.executable, "-m", "edge", "bridge", *arguments, address, "--state", self.folder / "state"]
        return self.start(*command, log="bridge.log", **options)

    def says(self, text):
        eventually(lambda: text in (self.folder / "bridge.log").read_text())

    def bodies(self, topic):
        return [json.loads(message.payload) for message in list(self.heard) if message.topic == topic]

    def gets(self, *stations, topic="edge/top/verdict"):
        """Every verdict of these runs, in order. Gives the number that came twice."""
        expected = [(verdict.run, verdict.seq) for station in stations for verdict in station.verdicts]
        eventually(lambda: list(dict.fromkeys((each["run"], each["seq"]) for each in self.bodies(topic))) == expected)
        return len(self.bodies(topic)) - len(expected)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def plant(tmp_path):
    with Plant(tmp_path) as plant:
        yield plant
    assert "Traceback" not in (tmp_path / "bridge.log").read_text()


def stop(process):
    process.terminate()
    assert process.wait(PATIENCE_S) == 0


def test_two_stations_with_keys_over_restarts_of_the_bridge(plant, edge_command):
    keys = str(plant.folder / "keys")
    edge_command("keys", keys)
    plant.broker()
    plant.listen()
    top, odd = plant.station(keys=keys), plant.station(name="a/+#", keys=keys)
    arguments = (top.endpoint, odd.endpoint, "--keys", keys)
    top.feed(250)
    bridge = plant.bridge(*arguments)
    odd.feed(3)
    plant.gets(odd, topic="edge/a%2F%2B%23/verdict")
    plant.gets(top)
    stop(bridge)
    top.feed(120)
    bridge = plant.bridge(*arguments)
    assert plant.gets(top) == 0
    top.feed(50)
    bridge.kill()
    bridge.wait()
    top.feed(50)
    plant.bridge(*arguments)
    plant.gets(top)
    assert {message.qos for message in plant.heard} == {1}
    assert plant.bodies("edge/top/status")[-1]["state"] == "running"
    assert plant.bodies("edge/top/lost") == []


def test_the_spool_outlives_the_broker_the_station_and_the_bridge(plant):
    broker = plant.broker()
    plant.listen()
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    first, bridge = plant.station(endpoint), plant.bridge(endpoint)
    first.feed(10)
    plant.gets(first)
    stop(broker)
    first.feed(200)
    first.close()
    second = plant.station(endpoint)
    second.feed(30)
    state = plant.folder / "state" / "state.json"
    position = {"station": "top", "run": second.first.run, "next_seq": 30, "ended": False}
    eventually(lambda: json.loads(state.read_text()) == {"version": 1, "positions": {endpoint: position}})
    bridge.kill()
    bridge.wait()
    second.close()
    plant.bridge(endpoint)
    plant.says("cannot be reached")
    plant.broker()
    plant.gets(first, second)
    eventually(lambda: not any((plant.folder / "state" / "spool").iterdir()))


def test_a_broker_that_dies_with_verdicts_under_way_and_a_journal_that_is_too_short(plant):
    broker = plant.broker()
    plant.listen()
    station = plant.station(journal_mb=0)
    station.feed(5)
    plant.bridge(station.endpoint)
    plant.says("from seq 0 to 4: the station's journal no longer has them")
    (lost,) = eventually(lambda: plant.bodies("edge/top/lost"))
    assert (lost["run"], lost["first_seq"], lost["last_seq"]) == (station.first.run, 0, 4)
    stop(broker)
    broker = plant.broker()  # the listener's session is on disk now
    eventually(lambda: (plant.folder / "bridge.log").read_text().count("connected") == 2)
    broker.send_signal(signal.SIGSTOP)
    station.feed(60)
    eventually(lambda: b'"seq":64' in b"".join(map(Path.read_bytes, plant.folder.glob("state/spool/0*"))))
    broker.kill()
    broker.wait()
    plant.broker()
    eventually(lambda: {each["seq"] for each in plant.bodies("edge/top/verdict")} == set(range(5, 65)))


def test_verdicts_go_on_while_the_disk_takes_nothing(plant):
    plant.broker()
    plant.listen()
    station = plant.station(f"tcp://127.0.0.1:{free_port()}")
    bridge = plant.bridge(station.endpoint)
    eventually((state := plant.folder / "state" / "state.json").exists)
    station.feed(1)
    eventually(lambda: '"next_seq":1' in state.read_text())
    state.unlink()
    state.mkdir()
    station.feed(2)
    plant.says("cannot be written")
    station.feed(2)
    assert plant.gets(station) == 0
    state.rmdir()
    eventually(state.is_file)
    stop(bridge)


def test_tls_and_a_password(plant):
    cert, key, passwords = (plant.folder / name for name in ("cert.pem", "key.pem", "passwords"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker -addext"
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "mill", "sawdust"], check=True)
    (plant.folder / "password").write_text("sawdust\n")
    port = free_port()
    plant.broker(f"listener {port} 127.0.0.1", f"certfile {cert}", f"keyfile {key}", f"password_file {passwords}")
    plant.listen()
    station = plant.station()
    station.feed(3)
    login, address = (station.endpoint, "--user", "mill", "--topic", "mill/2"), f"mqtts://127.0.0.1:{port}"
    for trust, complaint in [((), "is not trusted"), (("--ca-file", cert), "refuses the bridge")]:
        bridge = plant.bridge(*login, *trust, address=address, env=os.environ | {"EDGE_MQTT_PASSWORD": "wrong"})
        plant.says(complaint)
        bridge.kill()
        bridge.wait()
    plant.bridge(*login, "--ca-file", cert, "--password-file", plant.folder / "password", address=address)
    plant.gets(station, topic="mill/2/top/verdict")


def test_a_key_that_is_refused_is_told_and_works_once_it_is_allowed(plant, edge_command):
    keys = plant.folder / "keys"
    edge_command("keys", keys)
    listing = (keys / "allowed" / "local.public").rename(plant.folder / "local.public")
    plant.broker()
    plant.listen()
    station = plant.station(keys=str(keys))
    station.feed(2)
    plant.bridge(station.endpoint, "--keys", keys)
    plant.says("does not allow the key")
    listing.rename(keys / "allowed" / "local.public")
    plant.gets(station)
