import subprocess
import sys

import cv2
import numpy as np
import pytest

import edge
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier
from edge.learn.variations import exposed, turned
from tests.parts import part


@pytest.fixture(scope="module")
def inspector(recipe_path):
    return edge.load_recipe(recipe_path)


@pytest.fixture(scope="module", params=METHODS)
def lenient(request, woven_folder, tmp_path_factory):
    """Each method, saved and opened again, with every class passing."""
    path = tmp_path_factory.mktemp("methods") / "lenient.recipe"
    save_recipe(teach_classifier(read_classes(woven_folder), ["all"], METHODS[request.param]).recipe, path)
    return edge.load_recipe(path)


def test_each_method_tells_the_classes_apart(lenient):
    lenient.warm_up()
    right = [lenient.inspect(part(kind, seed)).label == kind for kind in ("good", "woven") for seed in range(200, 215)]
    assert np.mean(right) >= 0.8


@pytest.mark.parametrize("level", [0, 60, 170, 255])
@pytest.mark.parametrize("noise", [0, 4])
def test_a_blank_picture_never_passes(lenient, level, noise):
    blank = np.random.default_rng(0).normal(level, noise, (128, 128, 3)).clip(0, 255).astype(np.uint8)
    verdict = lenient.inspect(blank)
    assert (verdict.outcome, verdict.reason) == ("unsure", "the picture is blank: check the light and the lens")


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 2), (3, 3), (9, 9), (17, 3000)])
def test_odd_sizes_get_a_verdict(lenient, shape):
    verdict = lenient.inspect(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert (verdict.outcome, verdict.box) == ("unsure", (0, 0, shape[1], shape[0]))


def test_a_verdict_has_its_fields(inspector):
    good, bad = inspector.inspect(part("good", 200)), inspector.inspect(part("spotted", 200))
    assert (good.outcome, good.label, good.reason, good.box, good.defects) == (
        "pass",
        "good",
        None,
        (0, 0, 128, 128),
        [],
    )
    assert good.score == pytest.approx(1 - good.confidence)
    assert (bad.outcome, bad.label, bad.reason) == ("reject", "spotted", "spotted does not pass")
    assert bad.score == pytest.approx(bad.confidence)


@pytest.mark.parametrize(
    "pixels", [None, np.zeros((8, 8, 3)), np.zeros((0, 8, 3), np.uint8), np.zeros((8, 8, 4), np.uint8)]
)
def test_wrong_pixels_are_an_error_verdict(inspector, pixels):
    verdict = inspector.inspect(pixels)
    assert verdict.outcome == "error"
    assert "give" in verdict.reason


def test_memory_layout_makes_no_difference(inspector):
    bgr = part("spotted", 201)
    strided = np.repeat(bgr, 2, axis=1)[:, ::2]
    strided.flags.writeable = False
    assert inspector.inspect(strided) == inspector.inspect(bgr)


@pytest.mark.parametrize(
    "change",
    [
        lambda kind, seed: part(kind, seed, belt=(240, 240, 240)),
        lambda kind, seed: part(kind, seed, belt=(160, 60, 20)),
        lambda kind, seed: turned(part(kind, seed), 37),
        lambda kind, seed: exposed(part(kind, seed), 0.75),
        lambda kind, seed: exposed(part(kind, seed), 1.25),
    ],
)
def test_the_default_judges_the_part_not_its_setting(inspector, change):
    for kind in ("good", "spotted"):
        assert {inspector.inspect(change(kind, seed)).label for seed in range(200, 210)} == {kind}


def test_a_defect_that_was_never_taught_does_not_pass(inspector):
    assert "pass" not in {inspector.inspect(part("scratched", seed)).outcome for seed in range(10)}


def test_another_product_is_unsure(inspector):
    square = cv2.rectangle(np.full((128, 128, 3), 60, np.uint8), (30, 30), (100, 100), (200, 90, 40), -1)
    assert inspector.inspect(square).reason.startswith("not like anything taught")


def test_inspection_does_not_load_scikit_learn(recipe_path):
    script = "import edge, sys; edge.load_recipe(sys.argv[1]).warm_up(); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, recipe_path]).returncode == 0


def test_teaching_twice_gives_one_recipe(teaching_folder, inspector):
    assert Inspector(teach_classifier(read_classes(teaching_folder)).recipe).recipe.id == inspector.recipe.id
