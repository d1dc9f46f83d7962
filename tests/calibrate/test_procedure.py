from functools import cache

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from edge.calibrate.line import Line, check_detail, check_overlap
from edge.calibrate.procedure import Job, from_camera
from edge.capture.camera.device import BUSY
from edge.capture.source import Outage
from edge.config import Config
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture
from tests.rendered import Optics, length_error

OPTICS = Optics(size=(640, 480), view_mm=210, noise=0, blur_px=0.6)
JOB = Job(Config(), Line(500, 1), (12, 12))


@cache
def scene(at_mm):
    return OPTICS.picture(at_mm)


class Camera:
    """Sharp at focus 6.3, and well lit at 2000 us. It counts exposure in steps of 100 us."""

    frame_s, focus_range = 0.1, (0, 15)

    def __init__(self, lamp=lambda frame, rows: 1, at_mm=(0, 0), **locked):
        self.locked = replace(CameraConfig(exposure_us=20_000, gain=1, red_gain=2, blue_gain=1, focus=1), **locked)
        self.lamp, self.at_mm, self.closed = lamp, at_mm, False

    def adjust(self, settings):
        self.locked = replace(settings, exposure_us=max(100, round(settings.exposure_us, -2)))

    def frames(self):
        try:
            for frame in range(2000):
                now = self.locked
                light = now.exposure_us * now.gain / 2000 * self.lamp(frame, np.arange(480)[:, None])
                gains = np.float32((light * np.array([now.blue_gain, 1, now.red_gain])) ** (1 / 2.2))
                bgr = cv2.GaussianBlur(scene(self.at_mm), (0, 0), 0.1 + abs(now.focus - 6.3))
                yield Picture.from_bgr(
                    cv2.convertScaleAbs((bgr.reshape(480, -1) * np.tile(gains, 640)).reshape(bgr.shape))
                )
        finally:
            self.closed = True


def warnings(result):
    return [check.warning for check in result.checks if check.warning]


def test_one_placement_sets_the_camera_and_measures_the_lens():
    camera, requests = Camera(), []
    result = from_camera(camera, JOB, requests.append)
    profile = result.findings.profile
    assert (len(requests), camera.closed, warnings(result)) == (1, True, [])
    assert profile.camera.exposure_us == 1000  # half a millimetre at 500 mm/s
    assert profile.camera.gain == pytest.approx(2, rel=0.15)
    assert profile.camera.focus == pytest.approx(6.3, abs=0.4)
    assert (profile.camera.blue_gain, profile.camera.red_gain) == pytest.approx((0.85**-2.2, 0.93**-2.2), rel=0.04)
    assert length_error(profile.lens, OPTICS) < 0.005


def test_the_config_s_settings_stay_and_an_exposure_that_smears_is_named():
    fixed = {"exposure_us": 1800, "focus": 6.0}
    result = from_camera(Camera(**fixed), JOB._replace(config=Config(camera=CameraConfig(**fixed))), None)
    locked = result.findings.profile.camera
    assert (locked.exposure_us, locked.focus) == (1800, 6.0)
    assert "set camera.exposure_us to 1000" in warnings(result)[0]


def still(**changes):
    camera = Camera(focus=6.3, **changes)
    camera.focus_range = None
    return camera


@pytest.mark.parametrize(
    ("lamp", "cause"),
    [
        (lambda frame, rows: 1 + 0.08 * np.sin(frame * 2.1), r"flickers, by [5-9]% between"),
        (lambda frame, rows: 1 + 0.08 * np.sin(rows * 14 * np.pi / 480 + frame), r"and [5-9]% in bands"),
        (lambda frame, rows: 1 + 0.12 * np.sin(rows * 14 * np.pi / 480), "bands of"),  # in step with the frames
        (lambda frame, rows: 0.02, "too dark"),
    ],
)
def test_a_poor_lamp_is_refused(lamp, cause):
    with pytest.raises(EdgeError, match=cause):
        from_camera(still(lamp=lamp), JOB, None)


def test_the_technician_is_led_past_a_refusal_and_to_the_uncovered_side():
    camera, requests, places = still(), [], iter([(900, 0), (-70, 0), (70, 0)])

    def ask(request):
        requests.append(request)
        camera.at_mm = next(places)

    assert length_error(from_camera(camera, JOB, ask).findings.profile.lens, OPTICS) < 0.005
    assert "no target" in requests[1]
    assert "right of the picture" in requests[2]


def test_a_busy_camera_says_how_to_stop_the_station():
    camera = Camera()
    camera.frames = lambda: (Outage("camera", f"camera: {BUSY}") for _ in range(99))
    with pytest.raises(EdgeError, match="systemctl stop edge-station"):
        from_camera(camera, JOB, pytest.fail)


def test_overlap_is_taken_along_the_belt():
    assert check_overlap(Line(1000, None, "left"), (240, 180), 0.1)[1:] == (
        "58%: parts up to 140 mm long are seen whole",
        None,
    )
    assert "slow the belt to 900 mm/s" in check_overlap(Line(1000), (240, 180), 0.1).warning
    assert "20 mm of belt pass unseen" in check_overlap(Line(2000, None, "up"), (240, 180), 0.1).finding


def test_a_defect_finer_than_the_picture_is_named():
    assert check_detail(0.5, 0.1, 4).warning is None
    assert "under 0.4 mm" in check_detail(0.3, 0.1, 4).warning
