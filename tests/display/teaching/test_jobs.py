import os
import shlex
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import msgspec
import pytest

from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.config.grading import GradingConfig
from edge.decoding import encode
from edge.errors import EdgeError
from edge.files import pictures_in
from edge.inspection.inspector import Inspector
from edge.inspection.recipe import read_recipe
from edge.messages import CLEAR
from edge.nodes.display.teaching import jobs
from edge.nodes.display.teaching.jobs import yield_to_the_station
from edge.picture import Picture
from tests.parts import part
from tests.taught import archived, counts, fill, finished, photo, png


def same_by_command(edge_command, lesson, tmp_path):
    """Not by id: a kernel that was just compiled and the same from the cache can differ in their last digits."""
    words = shlex.split(lesson.command)[1:]
    words[words.index("-o") + 1] = str(output := tmp_path / "again.recipe")
    assert edge_command(*words).exit_code == 0
    taught = next(each for each in map(read_recipe, tmp_path.rglob("recipes/*.recipe")) if each.id == lesson.id)
    again, pictures = read_recipe(output), [Picture.from_file(path) for path in pictures_in(words[1])[::4]]
    assert pictures and (again.taught_on.pictures, again.passing) == (taught.taught_on.pictures, taught.passing)
    first, second = ([Inspector(recipe).inspect_part(each) for each in pictures] for recipe in (taught, again))
    assert [each.score for each in second] == pytest.approx([each.score for each in first], rel=0.05, abs=0.05)
    return [each.label for each in second] == [each.label for each in first]


def test_from_a_pile_to_a_trial(teaching, archive, edge_command, tmp_path):
    teaching.create("discs", "parts")
    truth = {
        teaching.add_upload("discs", "a.png", png(kind, seed)).pictures[0]: name
        for kind, name in (("good", "first, best"), ("woven", "woven"))
        for seed in range(12)
    }
    teaching.start_grouping("discs")
    finished(teaching)
    for group in teaching.groups("discs"):
        teaching.name("discs", [each.id for each in group.items], truth[group.items[0].id])
    assert (counts(teaching, "discs"), teaching.groups("discs")) == ({"first, best": 12, "woven": 12}, [])
    with pytest.raises(EdgeError, match="no class passes"):
        teaching.start_training("discs")
    teaching.set_passing("discs", ["First, best"])
    teaching.start_training("discs")
    lesson = finished(teaching).lesson
    assert "Pass: first, best" in lesson.summary
    assert same_by_command(edge_command, lesson, tmp_path)

    views = [photo(part("good", 1), (0, 0, 128, 128)), photo(part("woven", 1), (100, 0, 128, 128))]
    parts = [[photo(part("woven", 50))], [photo(part("woven", 51))], views, [photo(part("good", 2), doubt="touching")]]
    entries = [archived(archive, seq, photos, recipe=lesson.id) for seq, photos in enumerate(parts)]
    teaching.correct(entries[0], "woven", "any name")
    teaching.start_training("discs")
    lesson = finished(teaching).lesson
    teaching.correct(entries[1], "first, best", "any name")
    teaching.start_trial("discs", lesson.name, "line")
    trial = finished(teaching).trial
    assert trial.table["pass"]["pass"] == trial.table["pass"]["error"] == 0
    assert {each.entry: each.new_label for each in trial.changed} == dict(
        zip(entries, ["woven", "woven", "woven", "first, best"], strict=True)
    )
    assert {(c.entry, c.right, c.taught_with) for c in trial.corrections} == {
        (entries[0], True, True),
        (entries[1], False, False),
    }
    assert "rules are not known" in " ".join(trial.notes)
    teaching.start_trial("discs", lesson.name, "line", msgspec.convert({}, GradingConfig))
    assert "rules are not known" not in " ".join(finished(teaching).trial.notes)


def test_good_parts_alone_teach_an_anomaly_recipe(teaching, archive, edge_command, tmp_path):
    fill(teaching, "p", {"good": "a/b"})
    teaching.set_passing("p", ["a/b"])
    teaching.start_training("p")
    lesson = finished(teaching).lesson
    assert (lesson.task, "few different pictures" in " ".join(lesson.advice)) == ("anomaly", True)
    assert same_by_command(edge_command, lesson, tmp_path)
    for seq, label in enumerate((CLEAR, "anomaly")):
        teaching.correct(archived(archive, seq, [photo(part("good", 70 + seq))]), label, lesson.name)
    assert (counts(teaching, "p"), teaching.pile("p").total) == ({"a/b": 7}, 1)


def test_naming_groups_of_suspects_marks_the_boards(teaching, edge_command, tmp_path):
    teaching.create("b", "boards")
    boards = map(SimulatedBelt(SimConfig(width_px=320, height_px=240, defective_share=0.7)).board, range(12))
    truth = {teaching.add_upload("b", "a", encode(each.picture.read(), "png")).pictures[0]: each for each in boards}

    def label_of(item):
        x, y, width, height = item.box or (0, 0, 0, 0)
        return "flaw" if truth[item.picture].mask[y : y + height, x : x + width].any() else CLEAR

    teaching.start_grouping("b")
    finished(teaching)
    for group in teaching.groups("b"):
        teaching.name("b", [each.id for each in group.items], Counter(map(label_of, group.items)).most_common(1)[0][0])
    assert teaching.product("b").pile == 0
    assert counts(teaching, "b")["flaw"] >= 0.6 * sum(bool(each.defects) for each in truth.values())
    teaching.start_training("b")
    lesson = finished(teaching).lesson
    assert lesson.task == "locate"
    assert same_by_command(edge_command, lesson, tmp_path)


def test_one_job_at_a_time_can_be_cancelled_and_tells_its_error(teaching):
    fill(teaching, "p", {"good": "good", "woven": "a/b"}, 2)
    teaching.start_training("p")
    with pytest.raises(EdgeError, match="being trained"):
        teaching.start_training("p")
    teaching.cancel()
    assert (teaching.job().state, teaching.product("p").lessons) == ("cancelled", [])
    teaching.start_training("p")
    assert "class a/b has too few pictures (2)" in finished(teaching, "failed").error


@pytest.mark.skipif(sys.platform != "linux", reason="needs affinities")
def test_the_child_yields_to_the_station(teaching, monkeypatch):
    seen = []

    def watched(pid):
        yield_to_the_station(pid)
        seen.append((os.getpriority(os.PRIO_PROCESS, pid), len(os.sched_getaffinity(pid))))
        os.kill(pid, 9)

    monkeypatch.setattr(jobs, "yield_to_the_station", watched)
    fill(teaching, "p", {"good": None}, 1)
    teaching.start_grouping("p")
    assert "ended from outside" in finished(teaching, "failed").error
    assert seen == [(19, max(1, len(os.sched_getaffinity(0)) - 1))]


NODE = """
import sys, time, pathlib
from edge.nodes.display.teaching import jobs
from edge.nodes.display.teaching.orders import GroupParts
jobs.yield_to_the_station = lambda pid: None
run = jobs.Run(jobs.Job(id=1, kind="group", product="p"), pathlib.Path())
run.progress = lambda stage, *_: stage == "Starting" or print(run._child.pid, flush=True)
run.in_child(GroupParts(dict.fromkeys("abcd", sys.argv[1])))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_child_dies_with_the_node(tmp_path):
    os.mkfifo(endless := tmp_path / "a.png")
    with subprocess.Popen([sys.executable, "-c", NODE, endless], stdout=subprocess.PIPE) as node:
        try:
            child = int(node.stdout.readline())
        finally:
            node.kill()

    def is_alive():
        try:
            return ") Z " not in Path(f"/proc/{child}/stat").read_text()
        except OSError:
            return False

    deadline = time.monotonic() + 60
    while is_alive() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not is_alive()
