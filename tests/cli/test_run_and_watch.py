"""The station and its subscribers as users run them: as processes."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from edge.commands import Answer, Command
from edge.messages import BusVerdict, Defect, Line, Place, Status, Stretch
from tests.plant import free_port

PROTOCOL = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()


@pytest.fixture
def endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture
def python():
    started = []

    def start(*arguments):
        command = [sys.executable, *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def station(python, recipe_path, endpoint):
    return lambda *arguments: python("-m", "edge", "run", "--recipe", recipe_path, "--publish", endpoint, *arguments)


@pytest.fixture
def watch(python, endpoint):
    return lambda *arguments: python("-m", "edge", "watch", endpoint, *arguments)


def ended(process):
    out, err = process.communicate(timeout=180)
    assert "Traceback" not in err
    return process.returncode, out.splitlines(), err


def until(stream, text):
    assert any(text in line for line in stream)


def test_a_folder_with_a_broken_picture_reaches_a_watch_that_started_first(station, watch, parts_folder, tmp_path):
    folder = shutil.copytree(parts_folder, tmp_path / "parts")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8")
    watching, running = watch("--json"), station("--source", folder)
    exit_status, lines, notes = ended(watching)
    verdicts = list(map(json.loads, lines))
    paths = sorted(folder.rglob("*.*"))
    outcomes = {"parts": "error", "good": "pass", "spotted": "reject"}
    assert [(v["seq"], v["source"], v["outcome"], v["origin"]) for v in verdicts] == [
        (seq, str(path), outcomes[path.parent.name], "replay") for seq, path in enumerate(paths)
    ]
    assert (exit_status, ended(running)[0]) == (0, 1)
    assert "finished" in notes


def test_the_documented_subscriber_hears_a_station_that_started_first(python, station, endpoint, parts_folder):
    code = re.search(r"```python\n(.*?)```", PROTOCOL, re.S)[1]
    assert len(code.splitlines()) <= 10
    running = station("--source", parts_folder / "good", "--frames", 3)
    until(running.stderr, "waiting")
    _, lines, _ = ended(python("-c", code.replace("tcp://127.0.0.1:5556", endpoint)))
    assert lines == ["0 pass good", "1 pass good", "2 pass good"]
    assert ended(running)[0] == 0


def test_the_protocol_documents_every_field():
    for record in (BusVerdict, Defect, Place, Status, Stretch, Line, Answer, *get_args(Command)):
        for field in record.__struct_fields__:
            assert f"`{field}`" in PROTOCOL


def test_a_hangup_reads_the_recipe_again(station, recipe_path, tmp_path):
    path = Path(shutil.copy(recipe_path, tmp_path))
    running = station("--source", "sim", "--recipe", path)
    until(running.stderr, "running")
    for content, note in [
        (b"torn", "the station keeps discs"),
        (recipe_path.read_bytes(), "now inspecting with discs"),
    ]:
        path.write_bytes(content)
        running.send_signal(signal.SIGHUP)
        until(running.stderr, note)
    running.terminate()
    assert running.wait(60) == 0


def test_a_configured_simulator_runs_until_it_is_stopped(station, watch, tmp_path):
    (tmp_path / "line.toml").write_text('[station]\nname = "top"\nsource = "sim"\nrecipe = "overridden"\nfps = 20')
    running, to_the_end = station(tmp_path / "line.toml"), watch()
    _, lines, _ = ended(watch("--json", "--count", 2))
    assert [(v["station"], v["origin"]) for v in map(json.loads, lines)] == [("top", "simulated")] * 2
    until(to_the_end.stdout, "sim")
    running.terminate()
    assert ended(running)[0] == 0
    assert "stopped" in ended(to_the_end)[2]


@pytest.mark.parametrize(("phase", "number"), [("warming", signal.SIGTERM), ("waiting", signal.SIGINT)])
def test_a_signal_before_the_first_frame(station, parts_folder, phase, number):
    running = station("--source", parts_folder)
    until(running.stderr, phase)
    running.send_signal(number)
    assert running.wait(60) == 0
    assert "stopped: 0 pass" in running.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "exit_status", "complaint"),
    [
        ([], 2, "no source; give --source"),
        (["--source", "sim", "--fps", "0"], 2, "--fps is 0.0; give a number"),
        (["--source", "absent"], 1, "absent: No such file"),
        (["--source", "sim", "--recipe", "absent.recipe"], 1, "absent.recipe"),
        (["--source", "sim", "--publish", "5556"], 2, "such as tcp://"),
    ],
)
def test_a_station_that_cannot_start_says_why_in_one_line(station, arguments, exit_status, complaint):
    status, lines, err = ended(station(*arguments))
    assert (status, lines, err.count("\n")) == (exit_status, [], 1)
    assert complaint in err
