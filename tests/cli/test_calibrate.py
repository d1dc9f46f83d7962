import io
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from edge.calibrate.sighting import sight
from edge.cli import main
from edge.vision.profile import read_profile
from tests.calibrate.test_procedure import still
from tests.rendered import Optics, length_error

OPTICS = Optics(view_mm=220)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("edge.config.SERVICE_CONFIG", tmp_path / "service.toml")


def test_photos_of_a_scaled_print_give_the_config_s_profile(edge_command):
    Path("photos").mkdir()
    cv2.imwrite("photos/back.jpg", OPTICS.picture(blank=True))
    cv2.imwrite("photos/target.jpg", OPTICS.picture(printed=(0.95, 0.96)))
    Path("edge.toml").write_text('[calibration]\nprofile = "photos/top.profile"\n[conveyor]\nspeed_mm_s = 400\n')
    options = ["--measured-mm", 239.4, "--measured-short-mm", 172.8, "--smallest-defect-mm", 1, "--fps", 3]
    for _ in range(2):  # its own picture is no photo
        done = edge_command("calibrate", "edge.toml", "photos", *options)
        assert done.exit_code == 0, done.output
    assert "allows 1250 us" in done.stdout
    assert "overlap by less than half" in done.stderr
    assert length_error(read_profile("photos/top.profile").lens, OPTICS) < 0.005
    before, after = np.hsplit(cv2.imread("photos/top-before-after.jpg")[40:-4], 2)
    assert np.quantile(before[10:80, 10:80], 0.8) < 160 < 225 < np.quantile(after[10:80, 10:80], 0.8)


def test_the_plain_command_asks_for_what_the_service_s_config_lacks(monkeypatch):
    Path("service.toml").write_text('[calibration]\nprofile = "data/camera.profile"\n')
    monkeypatch.setattr("edge.capture.sources.open_source", lambda name, config: still())
    done = CliRunner().invoke(main, ["calibrate", "--ask"], input="250\n0.6\n\n\n", catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert read_profile("data/camera.profile").camera.exposure_us == 1200


def test_a_refusal_keeps_the_old_profile(edge_command):
    cv2.imwrite("dark.png", OPTICS.but(white=50).picture())
    Path("camera.profile").write_text("old")
    done = edge_command("calibrate", "dark.png")
    assert (done.exit_code, Path("camera.profile").read_text()) == (1, "old")
    assert "dark.png: is too dark" in done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "a.png -o a.png",
        "--source sim",
        "a.png --source camera",
        "a.png --speed-mm-s nan",
        "a.png --measured-mm 25.2",
        "a.png --measured-mm 180 --measured-short-mm 252",
        "--target a.png",
    ],
)
def test_a_wrong_call_writes_nothing(edge_command, call):
    assert edge_command("calibrate", *call.split()).exit_code == 2
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("paper", "page_mm"), [("a4", (297, 210)), ("letter", (279.4, 215.9))])
def test_the_printed_squares_are_twelve_mm(edge_command, paper, page_mm):
    edge_command("calibrate", "--target", "new.pdf", "--paper", paper)
    for path in ("new.pdf", Path(__file__).parents[2] / "calibration" / f"target-{paper}.pdf"):
        pdf = Path(path).read_bytes()
        points = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf).groups()
        assert [float(each) * 25.4 / 72 for each in points] == pytest.approx(page_mm, abs=0.05)
        page = _page_of(pdf)
        seen = sight(np.array(page.convert("RGB")))
        assert len(seen.places) == 20 * 14
        assert np.ptp(seen.pixels, axis=0) * page_mm[0] / page.width == pytest.approx((19 * 12, 13 * 12), abs=0.05)


def _page_of(pdf):
    """The page's one picture, which is a fax strip, read through a TIFF header."""
    width, height = (int(re.search(rb"/%s (\d+)" % name, pdf)[1]) for name in (b"Width", b"Height"))
    strip = pdf.split(b"stream\n")[1]
    tags = {256: width, 257: height, 259: 4, 262: 0, 273: 98, 278: height, 279: len(strip)}
    entries = b"".join(np.array([tag | 4 << 16, 1, value], "<u4").tobytes() for tag, value in tags.items())
    return ImageOps.invert(Image.open(io.BytesIO(b"II*\0\x08\0\0\0\x07\0" + entries + bytes(4) + strip)).convert("L"))
