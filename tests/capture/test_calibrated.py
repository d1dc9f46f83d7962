import cv2
import pytest
from msgspec import structs

from edge.capture import calibrated as module
from edge.capture.calibrated import open_calibrated
from edge.capture.source import Unreadable
from edge.config import Config
from edge.config.calibration import CalibrationConfig
from edge.config.camera import CameraConfig
from edge.decoding import encode
from edge.vision.profile import save_profile
from tests.calibrated import PROFILE, WIDTH, Played, belt, calibrated


@pytest.fixture
def config(tmp_path):
    save_profile(structs.replace(PROFILE, camera=CameraConfig(exposure_us=500, gain=2)), tmp_path / "camera.profile")
    return Config(camera=CameraConfig(gain=3), calibration=CalibrationConfig(profile=str(tmp_path / "camera.profile")))


def test_the_profile_fills_the_camera_and_the_camera_shows_through(config, monkeypatch):
    inner, opened = Played([belt()[:, :WIDTH]] * 2), []
    monkeypatch.setattr(module, "open_source", lambda name, config: opened.append(config.camera) or inner)
    source = open_calibrated("camera", config)
    assert opened == [CameraConfig(exposure_us=500, gain=3)]
    frame = next(frames := source.frames())
    assert (frame.mm_per_pixel, frame.read()[9, 9, 0]) == (1, 60)
    inner.dropped, inner.readout_ms, inner.warnings = 3, 20.0, ("hot",)
    assert (source.dropped, source.readout_ms, source.warnings) == (3, 20, ("hot",))
    frames.close()
    assert inner.closed


@pytest.mark.parametrize("size", [(160, 120), (240, 320)])
def test_a_frame_of_another_size_is_not_judged(tmp_path, size):
    source = calibrated([cv2.resize(belt(), size)], tmp_path)
    (frame,) = source.frames()
    assert isinstance(frame, Unreadable)
    assert f"320x240, not {size[0]}x{size[1]}" in frame.reason
    assert source.warnings == (frame.reason,)


def test_a_saved_picture_is_not_corrected_twice(config, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), belt()[:, :WIDTH])
    (tmp_path / "b.png").write_bytes(encode(belt()[:, :WIDTH], "png", 0.5))
    (tmp_path / "c.png").write_bytes(b"no picture")
    raw, saved, damaged = open_calibrated(str(tmp_path), config).frames()
    assert [(each.mm_per_pixel, each.read()[9, 9, 0]) for each in (raw, saved)] == [(1, 60), (0.5, 40)]
    assert isinstance(damaged, Unreadable)
