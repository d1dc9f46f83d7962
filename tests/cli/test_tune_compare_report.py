import json
import re
import shutil

import cv2
import numpy as np
import pytest

from edge.inspection.recipe import read_recipe, save_recipe
from edge.learn.contenders import contenders
from edge.learn.metrics import calibration
from tests.parts import part, write_parts


def test_tune_moves_the_threshold_and_says_the_cost(edge_command, recipe_path, tmp_path):
    copy = shutil.copy(recipe_path, tmp_path)
    assert "0.5 (set)" in edge_command("tune", copy).stdout
    result = edge_command("tune", copy, "--lose", "30%", "--incoming", 4)
    recipe = read_recipe(copy)
    assert recipe.model.threshold == recipe.tradeoff.good[17]
    assert re.search(r"expect to lose 2\d\.\d% .* of good parts, counting about .* as unsure", result.stdout)
    assert "Warning" not in result.stdout
    result = edge_command("tune", copy, "--purity", 99.9, "-o", tmp_path / "pure.recipe")
    assert "if 4.0% come in bad" in result.stdout
    assert re.search(r"24 bad pictures cannot vouch for a purity of 99.9%; that takes 1\d\d ", result.stdout)
    assert read_recipe(copy).id == recipe.id != read_recipe(tmp_path / "pure.recipe").id
    assert "a loss of 0.1% is out of reach" in edge_command("tune", copy, "--lose", 0.1).stdout


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("train", ["--lose", 5, "--purity", 99], "give one of them"),
        ("train", ["--purity", 100], "no percentage above 0 and below 100"),
        ("train", ["--lose", "nan"], "no percentage"),
        ("train", ["--purity", 99, "--pass", "all"], "every class passes; use --lose"),
        ("compare", ["--folds", 3, "--holdout", 40], "give one of --folds"),
        ("compare", ["--sweep", "knn.k"], "like knn.k=1,3,5"),
        ("compare", ["--sweep", "knn.k=0"], "knn.k"),
        ("compare", ["--method", "raw-glcm,magic"], "no method 'magic'"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(edge_command, woven_folder, tmp_path, command, options, message):
    result = edge_command(command, woven_folder, *options, *(["-o", tmp_path / "x"] if command == "train" else []))
    assert (result.exit_code, message in result.stderr, "Looking" in result.stderr) == (2, True, False)


def test_train_notices_an_unwritable_output_first(edge_command, woven_folder, tmp_path):
    (tmp_path / "file").touch()
    result = edge_command("train", woven_folder, "-o", tmp_path / "file" / "deeper" / "x.recipe")
    assert (result.exit_code, "cannot be written" in result.stderr, "Looking" in result.stderr) == (1, True, False)


def test_train_names_what_will_hurt(edge_command, tmp_path):
    data = write_parts(tmp_path / "data", range(40), ["good"])
    write_parts(data, range(30), ["spotted"])
    write_parts(data, range(3), ["woven"])
    cv2.imwrite(str(data / "good" / "mislaid.png"), part("spotted", 99))
    cv2.imwrite(str(data / "spotted" / "flipped.jpg"), cv2.flip(part("spotted", 1), 1))
    shutil.copy(data / "good" / "007.png", data / "spotted" / "twice.png")
    said = edge_command("train", data, "-o", tmp_path / "x.recipe", "--lose", 10).stdout.replace(f"{data}/", "")
    assert "Background: a belt" in said
    assert "few different pictures of woven (3)" in said
    assert "good has 41 pictures and woven 3" in said
    assert "keep it in the right one: spotted/twice.png = good/007.png\n" in said
    assert "remove them: spotted/flipped.jpg = spotted/001.png\n" in said
    assert "good/mislaid.png (like spotted)" in said
    assert read_recipe(tmp_path / "x.recipe").aim.lose == 0.1


def test_the_curve_is_what_each_threshold_does(edge_command, recipe_path, parts_folder, tmp_path):
    data = shutil.copytree(parts_folder, tmp_path / "data")
    cv2.imwrite(str(data / "good" / "dark.png"), np.zeros((128, 128, 3), np.uint8))
    verdicts = edge_command("inspect", recipe_path, parts_folder / "good", "--json").stdout.splitlines()
    third_best = sorted(json.loads(verdict)["score"] for verdict in verdicts)[2]
    save_recipe(read_recipe(recipe_path).with_threshold(third_best), tmp_path / "strict.recipe")
    strict = json.loads(edge_command("evaluate", tmp_path / "strict.recipe", data, "--json").stdout)
    [point] = [point for point in strict["curve"] if point["threshold"] == strict["threshold"]]
    assert point["false_rejects"] == pytest.approx(strict["false_rejects"]["share"]) == 4 / 7
    assert strict["curve"][-1]["false_rejects"] == pytest.approx(1 / 7)


def test_calibration_error_is_the_gap_between_claimed_and_right():
    found = calibration(np.array([0.6, 0.6, 1.0, 1.0]), np.array([True, False, True, False]))
    assert [(band.limits, band.right.share) for band in found.bands] == [((0.5, 0.7), 0.5), ((0.99, 1), 0.5)]
    assert found.error == pytest.approx((0.1 + 0.5) / 2)


def test_a_report_fetches_nothing_and_escapes_names(edge_command, recipe_path, parts_folder, tmp_path):
    data = shutil.copytree(parts_folder, tmp_path / "data")
    (data / "<b>new").mkdir()
    cv2.imwrite(str(data / "<b>new" / "<script>.png"), part("spotted", 300))
    (data / "good" / "torn.png").write_bytes(b"x")
    result = edge_command("evaluate", recipe_path, data, "--json", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (result.exit_code, len(json.loads(result.stdout)["mistakes"])) == (1, 2)
    assert "&lt;b&gt;new taken for spotted\n&lt;script&gt;.png" in page
    assert not re.search(r"<script|<b>|href|https?:|src=\"(?!data:)", page)
    assert (page.count("<svg"), page.count("<img")) == (2, 3 * 5 + 2)


def test_compare_sweeps_a_setting_on_turned_pictures(edge_command, woven_folder, tmp_path):
    options = ["--method", "raw-glcm", "--sweep", "knn.k=99,1", "--holdout", 40, "--turned"]
    result = edge_command("compare", woven_folder, *options, "--json", "--report", tmp_path / "report.html")
    results = {each["name"]: each for each in json.loads(result.stdout)["results"]}
    assert sorted(results) == ["raw-glcm knn.k=1", "raw-glcm knn.k=99"]
    best = results["raw-glcm knn.k=1"]
    assert best["confusion"] == [[6, 0, 0], [0, 6, 0]]
    assert (list(best["turned"]), best["turned"]["180"]) == (["45", "90", "120", "180"], 1)
    assert (tmp_path / "report.html").read_text().count("<details") == 2


def test_a_sweep_takes_the_methods_that_have_its_setting():
    swept = contenders([], sweep="kmeans.k=2,3")
    assert swept["shape-glcm kmeans.k=3"].segment.k == 3
    assert {method.segment.name for method in swept.values()} == {"kmeans"}
    swept = contenders(["raw-glcm"], settings=["knn.k=3"], sweep="segment=none,belt")
    assert [(each.segment.name, each.classifier.k) for each in swept.values()] == [("none", 3), ("belt", 3)]


def test_compare_ranks_every_method_on_a_test_folder(edge_command, teaching_folder, parts_folder):
    result = edge_command("compare", teaching_folder, "--test", parts_folder)
    assert result.exit_code == 0
    assert result.stdout.startswith("60 pictures; a fixed test folder\n")
    assert re.search(r"default +100\.0% \(76 to 100\)", result.stdout)
