import signal
import subprocess
import sys
from types import SimpleNamespace

from click.testing import CliRunner

from edge.cli import main
from edge.demo import Judged, summary
from tests.display.rig import Site, wait_until


def test_the_demo_shows_every_board_and_ends_with_a_summary(monkeypatch):
    monkeypatch.setattr("edge.demo.TEACHING_BOARDS", 12)
    result = CliRunner().invoke(main, ["demo", "--boards", "4"], catch_exceptions=False)
    assert result.exit_code == 0
    assert [line.split()[0] for line in result.stdout.splitlines() if " sim " in line] == ["0", "1", "2", "3"]
    assert "4 verdicts for 4 boards" in result.stdout


def test_the_summary_goes_by_the_truth():
    rows = [("pass", [], []), ("unsure", [], []), ("reject", ["knot"], ["crack"]), ("reject", ["knot"], ["knot"])]
    judged = [
        Judged(
            SimpleNamespace(outcome=outcome, defects=[SimpleNamespace(label=label) for label in found], latency_ms=7),
            truth,
        )
        for outcome, found, truth in rows
    ]
    assert [" ".join(line.split()) for line in summary(judged, 4)[1:]] == [
        "clear boards passed 1 of 2",
        "defective boards caught 2 of 2",
        "with all names right 1 of 2",
        "median latency 7 ms",
    ]


def test_the_web_demo_is_taught_takes_a_correction_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    fewer = "import edge.cli, edge.demo.web as web; web.TEACHING_BOARDS, web.PILE_BOARDS = 12, 1; edge.cli.main()"
    command = [sys.executable, "-c", fewer, "demo", "--web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, password = (
                next(line for line in process.stdout if word in line).split()[-1] for word in ("Open", "Password")
            )
            site = Site((None, url))
            assert site.post("/api/login", {"password": password}).status == 200
            wait_until(lambda: site.get("/api/live/stations").json["stations"][0]["name"] == "demo")
            recent = "/api/live/figures?station=demo&minutes=15"
            pictured = wait_until(
                lambda: [each for each in site.get(recent).json["recent"] if each["photo_boxes"]], 120
            )
            answer = site.post("/api/archive/correct", {"id": pictured[0]["id"], "label": "clear"})
            assert "an example for Boards" in answer.json["message"]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert not list(tmp_path.glob("edge-demo-*"))
