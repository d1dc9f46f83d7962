"""The units, and what the nodes tell systemd. scripts/prove-systemd runs them under a real one."""

import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from edge.config import load_config
from tests.notify import systemd  # noqa: F401

FOLDER = Path(__file__).parent.parent / "systemd"
each_unit = pytest.mark.parametrize("unit", sorted(FOLDER.glob("edge-*.service")), ids=lambda path: path.stem)
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, check=True)


@each_unit
def test_a_unit_is_watched_and_never_given_up(unit):
    text = unit.read_text()
    for line in ("Type=notify", "User=edge", "Restart=always", "StartLimitIntervalSec=0", r"WatchdogSec=[1-9]\d*"):
        assert re.search(f"^{line}$", text, re.MULTILINE), line


@needs_systemd
@each_unit
def test_a_unit_is_valid_and_hardened(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/edge/current/bin/edge", sys.executable))
    assert unit.name not in analyze("verify", "--man=no", copy).stderr
    assert float(re.search(r"exposure level.*: ([\d.]+)", analyze("security", "--offline=true", copy).stdout)[1]) <= 2.5


def enabled_by(folder):
    units = {}
    for name in ("station", "conveyor", "bridge"):
        keys = dict(re.findall(r"^X-Configured(\w+)=(.*)", (FOLDER / f"edge-{name}.service").read_text(), re.MULTILINE))
        units[name] = subprocess.run(["grep", "-Eq", keys["By"], folder / Path(keys["In"]).name]).returncode == 0
    return [name for name, enabled in units.items() if enabled]


def test_the_examples_enable_the_station_alone_until_their_comments_are_opened(tmp_path):
    assert load_config(FOLDER / "edge.toml").station.source == "camera"
    assert enabled_by(FOLDER) == ["station"]
    for name in ("edge.toml", "bridge.env"):
        (tmp_path / name).write_text(re.sub(r"(?m)^# (?=\[|\w+ ?=)", "", (FOLDER / name).read_text()))
    assert load_config(tmp_path / "edge.toml").conveyor.gates
    assert enabled_by(tmp_path) == ["station", "conveyor", "bridge"]


@pytest.mark.parametrize("node", ["conveyor", "bridge"])
def test_a_node_reports_ready_then_progress_then_its_end(node, systemd, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    endpoint, config = f"ipc://{tmp_path}/bus", tmp_path / "edge.toml"
    gate = '[[conveyor.gates]]\nname = "reject"\npin = 17\ndistance_mm = 500\n'
    config.write_text(f'[station]\npublish = "{endpoint}"\n[conveyor]\nspeed_mm_s = 500\n{gate}')
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        broker = f"mqtt://127.0.0.1:{deaf.getsockname()[1]}"
        arguments = [config] if node == "conveyor" else [endpoint, broker, "--state", tmp_path / "state"]
        with subprocess.Popen([sys.executable, "-m", "edge", node, *arguments]) as process:
            said, until_s = [], time.monotonic() + 60
            while said.count("WATCHDOG=1") < 3 and process.poll() is None and time.monotonic() < until_s:
                time.sleep(0.02)
                said += systemd()
            process.send_signal(signal.SIGTERM)
    said += systemd()
    assert (process.returncode, said.count("READY=1"), said[-1]) == (0, 1, "STOPPING=1")
    assert said.count("WATCHDOG=1") >= 3
