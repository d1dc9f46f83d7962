import json
from pathlib import Path

import pytest

from edge.errors import EdgeError
from edge.vision.profile import read_profile, save_profile

EXAMPLE = Path(__file__).parents[2] / "calibration" / "example.profile"


def test_a_profile_survives_saving_and_a_windows_editor(tmp_path):
    profile, path = read_profile(EXAMPLE), tmp_path / "new.profile"
    save_profile(profile, path)
    assert read_profile(path) == profile
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_profile(path) == profile
    assert (profile.gains.shape, profile.gains.dtype) == ((48, 64, 3), "float32")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2, "size": "other"}, "format 2.*upgrade"),
        ({"mm_per_pixel": 0}, "mm_per_pixel"),
        ({"mm_per_pixel": float("nan")}, "not a calibration profile"),
        ({"mm_per_pixle": 1}, "mm_per_pixle"),
        ({"light": []}, "light"),
        ({"light": [[[1, 1, 99]]]}, "light"),
        ({"light": [[[1, 1, 1]], [[1, 1, 1]] * 2]}, "differ in length"),
        ({"camera": {"exposure_us": -1}}, "exposure_us"),
        ({"size": [90_000, 90_000]}, "folds"),
        ({"size": " " * 4_000_000}, "over 4 MB"),
    ],
)
def test_a_damaged_profile_is_refused(tmp_path, changes, cause):
    (path := tmp_path / "bad.profile").write_text(json.dumps(json.loads(EXAMPLE.read_text()) | changes))
    with pytest.raises(EdgeError, match=rf"bad\.profile: .*{cause}"):
        read_profile(path)
