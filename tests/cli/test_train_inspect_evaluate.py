import json
import shutil
import subprocess
import sys

import cv2
import pytest

from tests.parts import part, write_parts


def verdicts(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from edge.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'numba', 'cv2', 'rich'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_train_tells_its_task_its_score_and_what_passes(edge_command, tmp_path):
    data = write_parts(tmp_path / "data", range(8), ("OK", "spotted", "scratched"))
    (data / "OK" / "Thumbs.db").write_bytes(b"x")
    (data / ".DS_Store").write_bytes(b"x")
    result = edge_command("train", data, "-o", tmp_path / "new" / "x.recipe", "--pass", "Scratched")
    assert result.exit_code == 0
    assert "Task: classify, 24 pictures in 3 class folders" in result.stdout
    assert "Balanced accuracy: 100.0%" in result.stdout
    assert "Pass: OK, scratched\nReject: spotted" in result.stdout
    assert "Describing" in result.stderr


def test_train_names_an_unreadable_picture_and_goes_on(edge_command, tmp_path):
    data = write_parts(tmp_path / "data", range(5))
    (data / "good" / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    result = edge_command("train", data, "-o", tmp_path / "x.recipe", "--method", "raw-glcm")
    assert result.exit_code == 1
    assert "torn.jpg" in result.stderr
    assert edge_command("inspect", tmp_path / "x.recipe", data / "spotted").exit_code == 0


@pytest.mark.parametrize(
    ("folder", "options", "status", "message"),
    [
        ("sets", [], 1, "is split into sets, not classes; teach with"),
        ("sets/test", [], 1, "class good has too few pictures (1)"),
        ("empty", [], 1, "holds no pictures"),
        ("missing", [], 2, "does not exist"),
        ("sets/train", ["--pass", "fine"], 2, "'fine', which is no class; choose from good, spotted"),
        ("sets/train", ["--method", "magic"], 2, "no method 'magic'"),
    ],
)
def test_train_refuses_with_advice(edge_command, tmp_path, folder, options, status, message):
    write_parts(tmp_path / "sets" / "train", range(4))
    write_parts(tmp_path / "sets" / "test", [9])
    (tmp_path / "empty").mkdir()
    result = edge_command("train", tmp_path / folder, "-o", tmp_path / "x.recipe", *options)
    assert (result.exit_code, message in result.stderr) == (status, True)
    assert not (tmp_path / "x.recipe").exists()


def test_inspect_gives_every_input_a_verdict_in_order(edge_command, recipe_path, parts_folder, tmp_path):
    (tmp_path / "torn.png").write_bytes((parts_folder / "good" / "100.png").read_bytes()[:900])
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "torn.png", tmp_path / "missing.png", tmp_path / "empty", parts_folder]
    result = edge_command("inspect", recipe_path, *paths, "--json")
    assert result.exit_code == 1
    assert [each["outcome"] for each in verdicts(result)] == ["error"] * 3 + ["pass"] * 6 + ["reject"] * 6
    assert all(each["source"] in each["reason"] for each in verdicts(result)[:3])
    assert verdicts(result)[3]["source"] == f"{parts_folder}/good/100.png"


def test_overlays_never_overwrite_each_other_or_a_picture(edge_command, recipe_path, tmp_path):
    for name in ("a.png", "a.jpg", "deeper/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / name), part("spotted", 100))
    for _ in range(2):
        assert len(verdicts(edge_command("inspect", recipe_path, tmp_path, "--overlay", tmp_path, "--json"))) == 3
    drawn = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.overlay.jpg"))
    assert drawn == ["a-2.overlay.jpg", "a.overlay.jpg", "deeper/a.overlay.jpg"]


def test_a_file_name_cannot_drive_the_terminal(edge_command, recipe_path, tmp_path):
    cv2.imwrite(str(tmp_path / "a\x1b[2J\nb.png"), part("good", 100))
    assert "a\\x1b[2J\\nb.png" in edge_command("inspect", recipe_path, tmp_path).stdout


def test_evaluate_counts_labels_and_outcomes(edge_command, recipe_path, parts_folder, tmp_path):
    data = shutil.copytree(parts_folder, tmp_path / "data")
    (data / "good" / "100.png").rename(data / "spotted" / "mislaid.png")
    (data / "good").rename(data / "GOOD")
    report = json.loads(edge_command("evaluate", recipe_path, data, "--json").stdout)
    assert report["confusion"] == [[5, 0, 0], [1, 6, 0]]
    assert report["balanced_accuracy"] == pytest.approx((1 + 6 / 7) / 2)
    assert (report["escapes"]["count"], report["escapes"]["of"], report["false_rejects"]["count"]) == (1, 7, 0)
    assert "92.9%" in edge_command("evaluate", recipe_path, data).stdout
