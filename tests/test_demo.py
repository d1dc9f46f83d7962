from types import SimpleNamespace

from click.testing import CliRunner

from edge.cli import main
from edge.demo import Judged, summary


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
