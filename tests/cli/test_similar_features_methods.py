import csv
import json
import shutil

import cv2
import numpy as np
import pytest

from edge.inspection.methods import METHODS
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier
from edge.models import CLASSIFIERS
from edge.vision.features import FEATURE_SETS
from edge.vision.segmenters import SEGMENTERS


@pytest.mark.parametrize("name", ["default", "gabor-covariance", "hsv"])
def test_similar_needs_no_originals(name, edge_command, woven_folder, tmp_path):
    taught = shutil.copytree(woven_folder, tmp_path / "taught")
    save_recipe(teach_classifier(read_classes(taught), method=METHODS[name]).recipe, tmp_path / "recipe")
    shutil.rmtree(taught)
    query, sheet = woven_folder / "woven" / "003.png", tmp_path / "sheet.png"
    result = edge_command("similar", tmp_path / "recipe", query, "--count", 3, "--json", "--sheet", sheet)
    matches = json.loads(result.stdout)["matches"]
    assert [match["label"] for match in matches] == ["woven"] * 3
    assert matches[0]["source"] == str(taught / "woven" / "003.png")
    assert matches[0]["distance"] < 1e-3 < matches[1]["distance"] <= matches[2]["distance"]
    asked, nearest, *_ = np.hsplit(cv2.imread(str(sheet))[8:152].astype(int), 4)
    assert np.abs(asked - nearest)[:, 8:152].mean() < 6


def test_similar_goes_on_after_a_bad_picture(edge_command, recipe_path, parts_folder, tmp_path):
    result = edge_command("similar", recipe_path, tmp_path / "gone.png", tmp_path, parts_folder / "good", "--json")
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert (result.exit_code, [len(line["matches"]) for line in lines]) == (1, [0, 0] + [5] * 6)
    assert "holds no pictures" in lines[1]["error"]


@pytest.mark.parametrize("sheet", ["good/100.png", "sheet.pdf"])
def test_a_sheet_that_cannot_be_right_is_refused(sheet, edge_command, recipe_path, parts_folder):
    assert edge_command("similar", recipe_path, parts_folder, "--sheet", parts_folder / sheet).exit_code == 2


def test_the_feature_table_has_the_methods_numbers(edge_command, parts_folder):
    header, *lines = csv.reader(edge_command("features", parts_folder, "--method", "shape-glcm").stdout.splitlines())
    method, (picture, _) = METHODS["shape-glcm"], read_classes(parts_folder)[0]
    assert header == ["source", "label", *method.columns()]
    assert [line[1] for line in lines] == ["good"] * 6 + ["spotted"] * 6
    assert lines[0][0] == picture.source
    np.testing.assert_array_equal(np.float32(lines[0][2:]), method.describe(method.view(*method.read(picture))))


def test_names_stay_text_and_bad_files_are_named(edge_command, parts_folder, tmp_path):
    folder = shutil.copytree(parts_folder / "good", tmp_path / "data" / '=SUM(1,"é")')
    (folder / "broken.png").write_bytes(b"no")
    result = edge_command("features", folder.parent, "-o", tmp_path / "table.csv", "--features", "grey-moments")
    assert (result.exit_code, "broken.png" in result.stderr) == (1, True)
    lines = csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    assert [line["label"] for line in lines] == ['\'=SUM(1,"é")'] * 6


def test_a_plain_folder_has_no_labels(edge_command, parts_folder):
    result = edge_command("features", parts_folder / "good", "--method", "histogram", "--set", "bins=4")
    lines = list(csv.reader(result.stdout.splitlines()))[1:]
    assert [(line[1], sum(map(float, line[2:]))) for line in lines] == [("", pytest.approx(1))] * 6


def test_methods_lists_every_step_and_setting(edge_command):
    listed = edge_command("methods").stdout
    assert all(f"  {name} " in listed for name in METHODS)
    assert all(f"  {name}: " in listed for name in SEGMENTERS | FEATURE_SETS | CLASSIFIERS)
    assert "knn.k=1 " in listed
    assert "knn.svd=16 " in edge_command("methods", "gabor").stdout
