"""Real sockets, a real Modbus client and mock pins. Nothing here depends on how soon a thread runs."""

import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import msgspec
import pytest
import zmq
from click.testing import CliRunner
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from pymodbus.client import ModbusTcpClient

from edge.bus.wire import encode
from edge.cli import main
from edge.commands import Command, LoadRecipe, Trigger
from edge.config import load_config
from edge.config.conveyor import ConveyorConfig, EncoderConfig, EyeConfig, LinkConfig, ModbusConfig, PermitConfig
from edge.errors import EdgeError
from edge.nodes.conveyor.modbus import ModbusServer
from edge.nodes.conveyor.node import Node, conveyor_settings
from edge.nodes.conveyor.plc import Report
from tests.nodes.conveyor.rig import REJECT, FakeStation

GATE = '[[conveyor.gates]]\nname = "reject"\npin = 17\ndistance_mm = 500\n'
SPEED = "[conveyor]\nspeed_mm_s = 1000\n"


@pytest.fixture(autouse=True)
def pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    return Device.pin_factory


@contextmanager
def beside(work):
    stop = Event()
    thread = Thread(target=work, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def link():
    """A station on loopback that clears the belt, rejects what is triggered, and loads any recipe."""
    station = FakeStation()
    with zmq.Context() as context, context.socket(zmq.PUB) as out, context.socket(zmq.ROUTER) as asked:
        out.linger = asked.linger = 0
        ends = [f"tcp://127.0.0.1:{each.bind_to_random_port('tcp://127.0.0.1')}" for each in (out, asked)]

        def serve(stop):
            while not stop.is_set():
                if asked.poll(10):
                    asker, body = asked.recv_multipart()
                    command = msgspec.json.decode(body, type=Command)
                    error = "no such recipe" if isinstance(command, LoadRecipe) and command.name != "oak" else None
                    asked.send_multipart([asker, msgspec.json.encode(station.answer(command, time.monotonic(), error))])
                    if isinstance(command, Trigger):
                        out.send_multipart(encode(station.verdict("reject", trigger=command.id)))
                for message in (station.status(), station.stretch(time.monotonic())):
                    out.send_multipart(encode(message))

        with beside(serve):
            yield LinkConfig(endpoint=ends[0], commands=ends[1])


def until(probe):
    deadline_s = time.monotonic() + 10
    while not (found := probe()):
        assert time.monotonic() < deadline_s
        time.sleep(0.005)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def written(tmp_path, text, link=None):
    station = f'[[conveyor.stations]]\nendpoint = "{link.endpoint}"\ncommands = "{link.commands}"\n' if link else ""
    (path := tmp_path / "line.toml").write_text(text + station)
    return str(path)


def levels(pin):
    return [bool(state.state) for state in pin.states]


def test_the_gate_shuts_on_cleared_belt_and_the_permit_toggles(pins, link):
    config = ConveyorConfig(speed_mm_s=1000, gates=(REJECT,), permit=PermitConfig(pin=27), stations=(link,))
    with Node(config, None, print) as node, beside(node.run):
        until(lambda: levels(pins.pin(17))[:3] == [False, True, False] and len(pins.pin(27).states) > 10)
    assert not levels(pins.pin(27))[-1]


def test_eye_and_encoder_edges_reach_the_core_and_an_open_valve_is_shut_at_exit(pins, link):
    inputs = {"eye": EyeConfig(pin=4, active_low=True), "encoder": EncoderConfig(pin=5, mm_per_count=10)}
    gate = msgspec.structs.replace(REJECT, active_low=True)
    with Node(ConveyorConfig(gates=(gate,), stations=(link,), **inputs), None, print) as node, beside(node.run):

        def turn(counts):
            for _ in range(counts):
                pins.pin(5).drive_low()
                pins.pin(5).drive_high()

        assert not pins.pin(4).state, "a loose wire reads as blocked"
        pins.pin(4).drive_high()
        until(lambda: not pins.pin(17).state)
        time.sleep(0.05)
        turn(60)
        until(lambda: pins.pin(17).state)
        pins.pin(4).drive_low()
        turn(52)
        until(lambda: not pins.pin(17).state)
    assert levels(pins.pin(17))[-1]


def test_a_plc_triggers_acknowledges_and_changes_the_recipe(link):
    modbus, told = ModbusConfig(port=free_port(), recipes=("oak", "missing")), []
    with (
        Node(ConveyorConfig(modbus=modbus, stations=(link,), verdict_ms=9000), None, told.append) as node,
        beside(node.run),
        ModbusTcpClient("127.0.0.1", port=modbus.port) as plc,
    ):

        def when(register, value=1):
            def probe():
                report = Report(*plc.read_holding_registers(100, count=15).registers)
                return getattr(report, register) == value and report

            return until(probe)

        until(lambda: "sorting" in told)
        when("ready")
        plc.write_registers(0, [1, 4711])
        report = when("result_valid")
        assert (report.trigger_ack, report.ready, report.outcome, report.part_id) == (1, 0, 2, 4711)
        plc.write_registers(0, [0, 0, 1])
        assert when("result_valid", 0).rejected == 1
        assert plc.write_register(101, 1).exception_code == 2
        assert plc.read_coils(0).exception_code == 1
        for number, state_and_recipe in ((1, [2, 1]), (2, [3, 0])):
            plc.write_registers(3, [number, 0])
            plc.write_register(4, 1)
            until(lambda wanted=state_and_recipe: plc.read_input_registers(110, count=2).registers == wanted)


def test_the_modbus_server_fails_with_its_loop_and_refuses_a_taken_port():
    config = ModbusConfig(port=free_port())
    with ModbusServer(config, print), ModbusTcpClient("127.0.0.1", port=config.port) as plc:
        until(lambda: plc.read_holding_registers(100).isError())
        assert plc.read_holding_registers(100).exception_code == 4
        with pytest.raises(EdgeError, match="cannot listen on"), ModbusServer(config, print):
            pass


def test_a_test_pulse(tmp_path, pins):
    path = written(tmp_path, SPEED + GATE)
    result = CliRunner().invoke(main, ["conveyor", path, "--test-pulse", "reject", "--pulse-ms", "20"])
    assert (result.output, levels(pins.pin(17))) == ("reject: GPIO 17 went high for 20 ms\n", [False, True, False])
    result = CliRunner().invoke(main, ["conveyor", path, "--test-pulse", "left"])
    assert (result.exit_code, "give one from the config (reject)" in result.output) == (2, True)


def test_the_guided_measurement(tmp_path, link):
    call = ["conveyor", written(tmp_path, SPEED + GATE, link), "--measure", "reject"]
    result = CliRunner().invoke(main, call, input="early\nearly\nagain\nlate\nhit\n")
    assert result.stdout.endswith("For gate reject, write distance_mm = 537.5, a delay of 538 ms\n")


def test_a_dry_run_needs_no_pins_loads_no_vision_and_ends_on_sigterm(tmp_path, link):
    call = ["-X", "importtime", "-m", "edge", "conveyor", written(tmp_path, SPEED + GATE, link), "--dry-run"]
    with subprocess.Popen([sys.executable, *call], stderr=subprocess.PIPE, text=True) as node:
        said = ""
        while "reject shut" not in said and (line := node.stderr.readline()):
            said += line
        node.terminate()
        said += node.stderr.read()
    assert (node.returncode, "reject open" in said, "stopped: 0 passed" in said) == (0, True, True)
    assert not re.search(r"\| +(numba|cv2|gpiozero)$", said, re.MULTILINE)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gpiozero", None)
    result = CliRunner().invoke(main, ["conveyor", written(tmp_path, SPEED + GATE), "--test-pulse", "reject"])
    assert (result.exit_code, ".[conveyor]" in result.output) == (1, True)


GRADE = '[[conveyor.gates]]\nname = "b"\npin = 18\ngrades = ["B"]\n'
TWO = '[[conveyor.stations]]\nname = "top"\n[[conveyor.stations]]\nname = "under"\n'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "nothing to drive"),
        (GATE, "conveyor.speed_mm_s is missing"),
        (SPEED + GATE + GATE, "two named 'reject'"),
        (SPEED + GATE + "[conveyor.permit]\npin = 17\n", "conveyor.permit.pin is 17, and so is gates[1].pin"),
        (SPEED + GATE + "lead_ms = 600\n", "take 605 mm, so no verdict is in time"),
        (SPEED + GATE + "lane_mm = [5, 1]\n", "give the lower side first"),
        (SPEED + GRADE + "distance_mm = 400\n", "none for rejects"),
        (SPEED + GATE + GRADE + "distance_mm = 400\n", "blow a reject into a good bin"),
        (SPEED + 'grades = ["B", "C"]\n' + GATE + GRADE + "distance_mm = 600\n" + TWO, "put worse grades upstream"),
        (SPEED + GATE + "[conveyor.modbus]\n", "part_length_mm is missing"),
        (SPEED + 'parts = "triggered"\n' + GATE, "nothing triggers"),
        (SPEED + GATE + '[station]\nparts = "triggered"\n', 'the conveyor needs "tracked"'),
    ],
)
def test_a_wrong_config_is_refused_before_the_start(tmp_path, text, complaint):
    with pytest.raises(EdgeError, match=re.escape(complaint)):
        conveyor_settings(load_config(written(tmp_path, text)))


@pytest.mark.parametrize("page", ["conveyor.md", "modbus.md"])
def test_the_documented_configs_load(tmp_path, page):
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        assert conveyor_settings(load_config(written(tmp_path, example))).stations
