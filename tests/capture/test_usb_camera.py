import errno
from itertools import islice
from threading import Event

import numpy as np
import pytest
from msgspec import structs

from edge.capture.camera import Camera, CameraInfo
from edge.capture.source import Outage
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture

pytest.importorskip("videodev2")
from edge.capture.camera.usb import UsbCamera
from edge.capture.camera.v4l2 import usb_cameras
from tests.capture.fake_uvc import EXPOSURE, FOCUS, GAIN, MJPEG, MODES, WHITE, YUYV, FakeUvc

FOUND = CameraConfig(exposure_us=15_600, gain=2, white_balance_k=4600, focus=35)


@pytest.fixture
def uvc():
    yield (uvc := FakeUvc())
    assert uvc.opened == 0


@pytest.fixture
def running(uvc, tmp_path):
    streams = []

    def run(**settings):
        def open_device(name, settings):
            return UsbCamera(name, settings, uvc.open, uvc.now_s)

        camera = Camera(str(tmp_path / "video0"), CameraConfig(**settings), open_device, uvc.now_s, beat_s=0.05)
        streams.append(camera.frames())
        return camera, streams[-1]

    yield run
    for frames in streams:
        frames.close()


def next_of(kind, frames):
    return next(frame for frame in islice(frames, 2000) if isinstance(frame, kind))


def grey_of(picture):
    (grey,) = np.unique(picture.read())
    return int(grey)


def test_cameras_are_listed_once_under_their_lasting_names(uvc, tmp_path):
    link = tmp_path / "v4l/by-id/usb-Fake-video-index0"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    for number in (10, 1, 0):
        (tmp_path / f"video{number}").touch()
    names = [link, tmp_path / "video10"]
    assert usb_cameras(tmp_path, uvc.open) == [CameraInfo(str(name), "Fake", (128, 96)) for name in names]
    uvc.fault = errno.EACCES
    with pytest.raises(EdgeError, match="usermod -aG video"):
        usb_cameras(tmp_path, uvc.open)


@pytest.mark.parametrize(
    ("more_yuyv", "settings", "code", "size"),
    [
        ([], {}, MJPEG, (128, 96)),
        ([(160, 120)], {}, YUYV, (160, 120)),
        ([], {"usb_format": "yuyv", "width": 64}, YUYV, (64, 48)),
    ],
)
def test_the_largest_size_is_the_default(uvc, running, more_yuyv, settings, code, size):
    uvc.sizes[YUYV] += more_yuyv
    assert next_of(Picture, running(**settings)[1]).size == size
    assert uvc.format.pixelformat == code


def test_a_size_that_it_lacks_is_refused(running):
    assert any("nearest is width = 128, height = 96" in each.reason for each in islice(running(width=120)[1], 20))


def test_values_are_found_once_and_set_again_after_unplugging(uvc, running):
    camera, frames = running()
    next_of(Picture, frames)
    assert (camera.locked, camera.warnings, camera.focus_range, camera.frame_s) == (FOUND, (), (0, 255), 0.1)
    uvc.fault = errno.ENODEV
    assert all("is not plugged in" in outage.reason for outage in islice(frames, 5))
    uvc.power_on()
    uvc.automatic, uvc.fault = {EXPOSURE: 400, WHITE: 3000, FOCUS: 200}, None
    next_of(Picture, frames)
    assert uvc.controls == {EXPOSURE: 156, GAIN: 10, WHITE: 4600, FOCUS: 35, **dict(MODES.values())}


def test_the_frame_after_an_adjustment_was_taken_well_after_it(uvc, running):
    camera, frames = running()
    next_of(Picture, frames)
    camera.adjust(CameraConfig(exposure_us=530, focus=101))
    asked_s = uvc.now_s()
    assert next(frames).captured_s > asked_s + 0.3
    assert (camera.locked, camera.warnings) == (structs.replace(FOUND, exposure_us=500, focus=100), ())
    assert (uvc.controls[EXPOSURE], uvc.controls[FOCUS]) == (5, 100)


def test_an_automatic_mode_that_stays_on_is_told(uvc, running):
    uvc.stuck = [MODES[FOCUS][0]]
    camera, frames = running()
    next_of(Picture, frames)
    assert camera.warnings == ("the camera will not lock focus; use one that can",)


@pytest.mark.parametrize("pause_s", [0.3, 5])
def test_no_old_frame_follows_a_pause_and_the_loss_is_counted(uvc, running, pause_s):
    camera, frames = running()
    first, before = grey_of(next_of(Picture, frames)), camera.dropped
    uvc.pass_time(pause_s)
    grey = grey_of(picture := next(frames))
    assert picture.captured_s == pytest.approx(uvc.stamps_s[grey] - 0.0078, abs=1e-5)
    assert uvc.now_s() - picture.captured_s < 0.15
    assert camera.dropped - before == grey - first - 1 >= 2


def test_a_damaged_frame_is_a_drop(uvc, running):
    camera, frames = running()
    first = grey_of(next_of(Picture, frames))
    uvc.damaged = [first - 20 + 1]
    assert (grey_of(next(frames)), camera.dropped) == (first + 2, 1)


def test_held_frames_stop_nothing_and_stay_whole(running):
    camera, frames = running(usb_format="yuyv")
    next_of(Picture, frames)
    held = [(picture, grey_of(picture)) for picture in islice(frames, 20)]
    assert all(grey_of(picture) == grey for picture, grey in held)
    assert (camera.dropped, held[-1][1] - held[0][1]) == (0, pytest.approx(19, abs=1))


def test_outages_go_on_while_a_stalled_camera_hangs_in_closing(uvc, running):
    _, frames = running()
    next_of(Picture, frames)
    let_go, close = Event(), uvc.close
    uvc.stalled, uvc.close = True, lambda: (let_go.wait(), close())
    assert all(isinstance(each, Outage) and "gives no frames" in each.reason for each in islice(frames, 5))
    uvc.stalled = False
    let_go.set()
    next_of(Picture, frames)
