import json

import cv2
import numpy as np
import pytest

from tests.parts import part

BELT = (70, 60, 55)


def handful(path, kinds, first_seed, cut_px=0):
    """Parts in rows of four, each in a square of 128 pixels."""
    squares = [part(kind, first_seed + number) for number, kind in enumerate(kinds)]
    photo = np.vstack([np.hstack(squares[at : at + 4]) for at in range(0, len(squares), 4)])
    photo = cv2.copyMakeBorder(photo, 64, 64, 64, 64, cv2.BORDER_CONSTANT, value=BELT)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), photo[:, : photo.shape[1] - cut_px])
    return path


def verdicts(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def taught(tmp_path_factory, edge_command):
    folder = tmp_path_factory.mktemp("handfuls")
    handful(folder / "photos" / "good" / "a.png", ["good"] * 24, 0)
    handful(folder / "photos" / "spotted" / "b.png", ["spotted"] * 24, 0, cut_px=128)
    return folder, edge_command("train", folder / "photos", "-o", folder / "discs.recipe", "--split")


def test_one_photo_is_many_examples(taught):
    folder, result = taught
    assert result.exit_code == 0
    assert "Split into 42 parts: 24 good, 18 spotted\nLeft out 6: not wholly in the picture" in result.stdout
    assert cv2.imread(str(folder / "discs.recipe.crops.jpg")).shape == (6 * 208, 12 * 160, 3)


def test_each_part_gets_a_verdict_in_the_photos_pixels(taught, edge_command, tmp_path):
    photo = handful(tmp_path / "mixed.png", ["good", "spotted", "good", "good"] * 6, 100, cut_px=128)
    result = edge_command(
        "inspect", taught[0] / "discs.recipe", photo, "--split", "--json", "--overlay", tmp_path / "o"
    )
    assert [each["outcome"] for each in verdicts(result)] == ["pass", "reject", "pass", "unsure"] * 6
    x, y, width, height = verdicts(result)[5]["box"]
    assert (x + width / 2, y + height / 2) == pytest.approx((256, 256), abs=6)
    assert [path.name for path in (tmp_path / "o").iterdir()] == ["mixed.overlay.jpg"]


def test_an_empty_photo_is_unsure_and_a_broken_one_an_error(taught, edge_command, tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), np.full((200, 300, 3), BELT, np.uint8))
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")
    result = edge_command("inspect", taught[0] / "discs.recipe", tmp_path, "--split", "--overlay", tmp_path)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["UNSURE", "ERROR"]
    assert ("no part was found" in result.stdout, result.exit_code) == (True, 1)


def test_a_class_without_parts_is_refused(edge_command, tmp_path):
    handful(tmp_path / "photos" / "good" / "a.png", ["good"] * 4, 0)
    (tmp_path / "photos" / "bad").mkdir()
    cv2.imwrite(str(tmp_path / "photos" / "bad" / "empty.png"), np.full((200, 300, 3), BELT, np.uint8))
    result = edge_command("train", tmp_path / "photos", "-o", tmp_path / "discs.recipe", "--split")
    assert result.exit_code == 1
    assert "no whole, single part of class bad" in result.stderr


def test_anomaly_learns_from_a_handful_and_places_defects_in_the_photo(taught, edge_command, tmp_path):
    recipe, config = tmp_path / "discs.recipe", tmp_path / "line.toml"
    assert edge_command("train", taught[0] / "photos" / "good", "-o", recipe, "--split").exit_code == 0
    photo = handful(tmp_path / "mixed.png", ["good", "good", "spotted", "good"], 100)
    spotted = verdicts(edge_command("inspect", recipe, photo, "--split", "--json"))[2]
    assert spotted["outcome"] == "reject"
    assert all(320 <= x <= 448 and 64 <= y <= 192 for defect in spotted["defects"] for x, y in defect["outline"])
    for limit_mm, grade in ((1, "reject"), (20, "B")):
        rule = f'{{ defect = "anomaly", under_mm = {limit_mm}, grade = "B" }}'
        config.write_text(f"station.mm_per_pixel = 0.1\ngrading.rules = [{rule}]")
        graded = verdicts(edge_command("inspect", recipe, photo, "--split", "--json", "--config", config))
        assert graded[2]["grade"] == grade
