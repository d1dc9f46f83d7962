import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from edge.archive import Archive
from edge.errors import EdgeError
from edge.learn.annotations import read_marked
from edge.messages import Defect
from edge.nodes.display.teaching import Teaching
from edge.nodes.display.teaching.folder import Folder
from edge.nodes.display.teaching.records import Mark
from tests.parts import part
from tests.taught import archived, counts, photo

PRODUCT = "old corrections"
KNOT = {"outcome": "reject", "label": "knot", "defects": [Defect(label="knot", confidence=1, box=(440, 40, 40, 20))]}
VIEWS = [photo(np.full((100, 150, 3), 150, np.uint8), (x, 0, 300, 200)) for x in (0, 400)]


def test_a_correction_is_an_example_that_can_be_changed_and_undone(teaching, archive):
    entry = archived(archive, 0, [photo(part("spotted", 0))])
    for label, expected in (("bad", {"bad": 1}), ("bad", {"bad": 1}), ("a/b", {"a/b": 1}), (None, {}), ("x", {"x": 1})):
        teaching.correct(entry, label, "old")
        assert (archive.entry(entry).correction, counts(teaching, PRODUCT)) == (label, expected)
    assert "teaches nothing" in teaching.correct(archived(archive, 1, []), "bad", "old")


def test_corrections_of_a_recipe_from_elsewhere_are_not_trained_unawares(teaching, archive, recipe_path):
    teaching.correct(archived(archive, 0, [photo(part("spotted", 0))]), "spotted", "old", recipe_path)
    assert teaching.labels_for("old", recipe_path) == ["good", "spotted"]
    with pytest.raises(EdgeError, match="corrections alone"):
        teaching.start_training(PRODUCT)


def test_a_boards_boxes_are_confirmed_cleared_or_left_to_draw(teaching, archive):
    entry = archived(archive, 0, VIEWS, **KNOT)
    teaching.correct(entry, "knot", "old")
    assert [each.marks for each in teaching.examples(PRODUCT).items] == [[Mark((20, 20, 20, 10), "knot")], []]
    assert "Draw its boxes" in teaching.correct(entry, "crack", "old")
    second, first = teaching.pile(PRODUCT).items
    assert (second.marks, first.needs_boxes) == ([Mark((20, 20, 20, 10))], True)
    teaching.name(PRODUCT, [f"{second.id}_20_20_20_10"], "knot")
    assert counts(teaching, PRODUCT) == {}  # the crack is still to be drawn
    teaching.correct(entry, "clear", "old")
    assert counts(teaching, PRODUCT) == {"clear": 2}


def test_a_correction_that_cannot_become_an_example_is_taken_back(teaching, archive, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    entry = archived(archive, 0, [photo(part("spotted", 0))])
    monkeypatch.setattr(Folder, "add", full)
    with pytest.raises(EdgeError, match="No space"):
        teaching.correct(entry, "bad", "old")
    assert archive.entry(entry).correction is None


@pytest.mark.parametrize("before", [None, "clear"])
def test_archive_and_examples_agree_after_death_at_every_step(tmp_path, monkeypatch, before):
    """The disk is copied before each change to it, as a kill would leave it, and a node starts on every copy."""
    live, copies, numbers = tmp_path / "live", [], itertools.count()

    def copying(change):
        def copy_first(path, *args, **options):
            if "teach" in Path(path).parts:
                copies.append(shutil.copytree(live, tmp_path / str(next(numbers))))
            return change(path, *args, **options)

        return copy_first

    with Archive(live / "archive") as archive:
        teaching, entry = Teaching(live / "teach", archive), archived(archive, 0, VIEWS, **KNOT)
        teaching.correct(entry, before, "old")
        with monkeypatch.context() as patch:
            for name in ("replace", "unlink"):
                patch.setattr(os, name, copying(getattr(os, name)))
            teaching.correct(entry, "knot", "old")
    outcomes = set()
    for copy in copies:
        with Archive(copy / "archive") as archive:
            teaching = Teaching(copy / "teach", archive)
            outcomes.add(label := archive.entry(entry).correction)
            found = counts(teaching, PRODUCT) if teaching.products() else {}
            assert found == {None: {}, "clear": {"clear": 2}, "knot": {"clear": 1, "knot": 1}}[label]
            assert not label or len(read_marked(copy / "teach" / PRODUCT / "examples").frames) == 2
    assert outcomes == {before, "knot"}
