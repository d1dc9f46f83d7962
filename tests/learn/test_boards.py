import json
from pathlib import Path

import numpy as np
import pytest
from msgspec import Struct
from PIL import Image

from edge.inspection.inspector import Inspector
from edge.inspection.recipe import Recipe, TaughtOn
from edge.learn.pairing import pair_boxes
from edge.messages import Defect, Verdict
from edge.vision.overlay import overlay

LEFT, RIGHT = (5, 5, 10, 10), (40, 5, 10, 10)
# For each frame: its mask values and boxes, then the score and the findings.
FRAMES = {
    "clear": ([], 0.1, []),
    "false-reject": ([], 0.7, [("Knot", LEFT)]),
    "right": ([(1, LEFT), (2, RIGHT)], 0.9, [("Knot", LEFT), ("crack", RIGHT)]),
    "unknown-class": ([(3, LEFT)], 0.7, [("crack", LEFT)]),
    "escape": ([(2, LEFT)], 0.2, []),
}


class Scripted(Struct, tag="anomaly", frozen=True):
    threshold: float = 0.5
    passing: tuple[str, ...] = ("clear",)
    framing: None = None

    def judge(self, picture):
        picture.read()
        _, score, findings = FRAMES[Path(picture.source).stem]
        defects = [Defect(label=label, confidence=score, box=box, outline=[box[:2]]) for label, box in findings]
        outcome = "pass" if score <= self.threshold else "reject"
        return Verdict(source=picture.source, outcome=outcome, score=score, defects=defects)

    def draw(self, picture, verdict):
        return overlay(picture, verdict)


class ScriptedLocate(Scripted, tag="locate", frozen=True):
    classes: tuple[str, ...] = ("crack", "Knot", "rot")


@pytest.fixture
def marked(tmp_path):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "classes.txt").write_text("background\nknot\ncrack\nresin\n")
    for name, (truth, _, _) in FRAMES.items():
        mask = np.zeros((30, 60), np.uint8)
        for value, (x, y, width, height) in truth:
            mask[y : y + height, x : x + width] = value
        Image.fromarray(mask).save(tmp_path / "masks" / f"{name}.png")
        Image.fromarray(mask * 50).save(tmp_path / "images" / f"{name}.png")
    return tmp_path


@pytest.fixture
def evaluate(edge_command, monkeypatch):
    def run(model, *arguments):
        inspector = Inspector(Recipe(model=model, taught_on=TaughtOn.now({}, {})))
        monkeypatch.setattr("edge.inspection.inspector.load_recipe", lambda *_: inspector)
        return edge_command("evaluate", "scripted", *arguments)

    return run


def test_boxes_pair_one_to_one_best_first():
    assert pair_boxes([(2, 0, 10, 10), (0, 0, 10, 10)], [(0, 0, 10, 10), (7, 0, 10, 10)]) == [(1, 0), (0, 1)]
    assert pair_boxes([(0, 0, 10, 10)] * 2, [(0, 0, 5, 5)]) == [(0, 0)]
    assert pair_boxes([(0, 0, 10, 10)], [(0, 0, 6, 4)]) == pair_boxes([], [LEFT]) == []


def test_locate_is_scored_by_defect_and_by_frame(evaluate, marked):
    scores = json.loads(evaluate(ScriptedLocate(), marked, "--json").stdout)
    figures = [scores[key] for key in ("f1", "named_f1", "clear_passed", "defective_caught", "auroc")]
    assert figures == pytest.approx([6 / 8, 4 / 8, 1 / 2, 2 / 3, 4.5 / 6])
    assert {name: each["f1"] for name, each in scores["per_class"].items()} == pytest.approx(
        {"crack": 1 / 2, "Knot": 2 / 3, "rot": None, "resin": 0}
    )
    worst = [Path(each["verdict"]["source"]).stem for each in scores["mistakes"]]
    assert worst == ["false-reject", "escape", "unknown-class"]
    (point,) = (point for point in scores["curve"] if point["threshold"] == 0.5)
    assert (point["escapes"], point["false_rejects"]) == pytest.approx((1 / 3, 1 / 2))


def test_an_allowed_defect_is_no_escape(evaluate, marked):
    frames = json.loads(evaluate(ScriptedLocate(passing=("clear", "Crack")), marked, "--json").stdout)["frames"]
    counts = [(frames[key]["count"], frames[key]["of"]) for key in ("escapes", "false_rejects", "clear_passed")]
    assert counts == [(0, 2), (1, 3), (1, 2)]


def test_anomaly_is_scored_alike_on_marks_and_on_class_folders(evaluate, marked, tmp_path_factory):
    folders = tmp_path_factory.mktemp("classes")
    for name, (truth, _, _) in FRAMES.items():
        (folder := folders / ("cracked" if truth else "OK")).mkdir(exist_ok=True)
        (folder / f"{name}.png").write_bytes((marked / "images" / f"{name}.png").read_bytes())
    for data in (marked, folders):
        scores = json.loads(evaluate(Scripted(), data, "--json").stdout)
        assert (scores["auroc"], scores["clear_passed"], "f1" in scores) == (0.75, 0.5, False)


def test_the_report_shows_the_worst_frames_and_an_unreadable_one_is_named(evaluate, marked):
    (marked / "images" / "right.png").write_bytes(b"broken")
    result = evaluate(ScriptedLocate(), marked, "--report", marked / "report.html")
    page = (marked / "report.html").read_text()
    assert result.exit_code == 1 and "right.png: is not a picture" in result.stderr
    assert "named F1" in result.stdout and "escape, 1 missed" in page
    assert page.count("<img") == 6


def test_the_wrong_kind_of_data_is_refused(evaluate, edge_command, marked, parts_folder, recipe_path):
    assert "a classify recipe is scored on" in edge_command("evaluate", recipe_path, marked).stderr
    assert "has no marked defects" in evaluate(ScriptedLocate(), parts_folder).stderr
    assert "does not say which parts are good" in evaluate(Scripted(), marked / "images").stderr
