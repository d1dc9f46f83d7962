"""The real picamera2 over the stand-in libcamera."""

import gc
import sys
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from edge.capture.camera import Camera, CameraInfo, list_cameras, picamera
from edge.capture.source import Outage
from edge.capture.sources import is_camera, open_source
from edge.config import Config
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.picture import Picture
from tests.camera import STAND_IN, yuv420
from tests.plant import eventually

FIXED = CameraConfig(exposure_us=520, gain=1.5, red_gain=2.0, blue_gain=1.25, focus=4.0)


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.syspath_prepend(STAND_IN)
    monkeypatch.setattr("edge.capture.camera.finding._usb_cameras", list)  # this machine's own
    import libcamera

    pytest.importorskip("picamera2")
    picamera._imported.cache_clear()
    vars(libcamera.rig).update(vars(libcamera.Rig()))
    yield libcamera.rig
    picamera._imported.cache_clear()
    assert libcamera.rig.in_use == 0


@pytest.fixture
def running(rig):
    streams = []

    def run(settings=FIXED, name="camera", beat_s=0.5):
        camera = Camera(name, settings, beat_s=beat_s)
        streams.append(camera.frames())
        return camera, streams[-1]

    yield run
    for frames in streams:
        frames.close()


def next_of(kind, frames):
    return next(frame for frame in islice(frames, 2000) if isinstance(frame, kind))


def numbered(number, told):
    """Grey, so that each pixel reads as the frame's number."""
    return yuv420(np.full((120, 200, 3), number % 256, np.uint8))


def number_of(picture):
    (number,) = np.unique(picture.read())
    return int(number)


def test_names(rig):
    assert all(map(is_camera, ["camera", "camera:1", "/dev/video12", "/dev/v4l/by-id/usb-Some_Cam-video-index0"]))
    assert not any(map(is_camera, ["sim", "./camera", "camera.mp4", "camera:x", "/dev/videos"]))
    source = open_source("camera", Config())
    assert (source.origin, source.moving, rig.in_use) == ("live", True, 0)


def test_listing_opens_none(rig):
    rig.cameras, rig.busy = 2, True
    assert list_cameras() == [CameraInfo(f"camera:{number}", "stand-in", (200, 120)) for number in (0, 1)]


def test_it_is_configured_once_with_all_fixed_before_the_start(rig, running):
    camera, frames = running(structs.replace(FIXED, width=64))
    assert next(frames).size == (64, 38)
    ((streams, controls),) = rig.starts
    assert [(stream.pixel_format, stream.buffer_count) for stream in streams] == [("YUV420", 6)]
    assert streams.sensor_config.output_size.to_tuple() == (200, 120)
    expected = {"ExposureTime": 520, "AnalogueGain": 1.5, "ColourGains": (2, 1.25), "LensPosition": 4, "AfMode": 0}
    assert controls.items() >= (expected | {"NoiseReductionMode": 0, "Sharpness": 0, "AwbEnable": False}).items()
    assert (camera.frame_s, camera.readout_ms, camera.focus_range, camera.warnings) == (0.01, 10, (0, 15), ())


def test_colours_come_through_padded_rows_in_full_range(rig, running):
    bgr = np.repeat(np.array([[[3, 3, 3], [252, 252, 252], [40, 90, 200], [180, 120, 30]]], np.uint8), 50, 1)
    rig.scene = lambda *_: yuv420(np.repeat(bgr, 120, 0))
    assert np.abs(next(running()[1]).read().astype(int) - bgr).max() <= 2


def test_a_limited_range_that_the_camera_chose_is_heeded(rig, running):
    rig.space, rig.scene = "Rec709", lambda *_: numbered(235, None)
    assert number_of(next(running()[1])) == 255


def test_what_is_left_out_is_found_once_and_kept_through_an_outage(rig, running, tmp_path):
    rig.dead_while = tmp_path / "dead"
    camera, frames = running(CameraConfig(gain=3, red_gain=2.5))
    next(frames)
    found = CameraConfig(exposure_us=2600, gain=3, red_gain=2.5, blue_gain=1.5, focus=3)
    assert camera.locked == found
    rig.dead_while.touch()
    assert next_of(Outage, frames) == ("camera", "camera: the camera gives no frames; check its cable and power")
    rig.automatic |= {"ExposureTime": 5200, "LensPosition": 9}
    rig.dead_while.unlink()
    next_of(Picture, frames)
    assert camera.locked == found
    assert rig.starts[-1][1].items() >= {"ExposureTime": 2600, "LensPosition": 3, "ColourGains": (2.5, 1.5)}.items()


@pytest.mark.parametrize("exposure_us", [546, 2080, 20_800], ids=["within the slack", "longer", "beyond a frame"])
def test_the_frame_after_an_adjustment_has_it(rig, running, exposure_us):
    rig.scene = lambda number, told: numbered(told["ExposureTime"] // 26, told)
    camera, frames = running()
    assert number_of(next(frames)) == 20
    camera.adjust(CameraConfig(exposure_us=exposure_us))
    assert number_of(next(frames)) == exposure_us // 26 % 256
    assert (camera.locked, camera.warnings) == (structs.replace(FIXED, exposure_us=exposure_us), ())


def test_what_cannot_be_locked_is_told(rig, running):
    rig.lacks, rig.ignores = ("LensPosition", "AfMode"), ("ExposureTime",)
    camera, frames = running(structs.replace(FIXED, gain=40))
    next(frames)
    assert camera.locked == structs.replace(FIXED, exposure_us=2600, gain=16, focus=None)
    assert camera.focus_range is None
    assert [warning.partition(";")[0] for warning in camera.warnings] == [
        "gain is 40, but the camera takes 1 to 16",
        "the camera has no focus to set",
        "the camera does not keep exposure_us at 520",
    ]


def test_times_and_drops_follow_the_sensor(rig, running):
    rig.scene, rig.lost = numbered, tuple(number for number in range(256) if number % 5 == 4)
    camera, frames = running()
    numbers = [number_of(next(frames))]
    before = camera.dropped
    for picture in islice(frames, 12):
        numbers.append(number_of(picture))
        assert picture.captured_s == pytest.approx(rig.stamps_ns[numbers[-1]] / 1e9 + 0.005 - 0.00026, abs=1e-6)
        assert picture.captured_s < time.monotonic()
    assert camera.dropped - before == (numbers[-1] - numbers[0]) % 256 - 12 >= 2


def test_held_frames_stop_nothing_and_outlive_the_camera(rig, running):
    rig.scene = numbered
    _, frames = running()
    held = [(picture, number_of(picture)) for picture in islice(frames, 20)]
    assert len({number for _, number in held}) == 20
    frames.close()
    gc.collect()
    next(running()[1])
    assert all(number_of(picture) == number for picture, number in held)


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        ({"busy": True}, "camera", "another program is using the camera"),
        ({"cameras": 0}, "camera", "no camera was found"),
        ({"cameras": 1}, "camera:1", "there is no such Pi camera (1 found"),
        ({"format": "NV12"}, "camera", "the camera offers NV12"),
    ],
)
def test_a_fault_is_named_until_it_is_mended(rig, running, fault, name, words):
    vars(rig).update(fault)
    _, frames = running(name=name, beat_s=0.05)
    assert any(words in outage.reason for outage in islice(frames, 200))
    vars(rig).update(busy=False, cameras=2, format=None)
    assert next_of(Picture, frames).source == name


def test_trying_again_leaks_no_descriptors(rig):
    def open_descriptors():
        gc.collect()
        return len(list(Path("/proc/self/fd").iterdir()))

    def cycle():
        rig.busy = True
        with pytest.raises(EdgeError, match="another program"):
            picamera.open_picamera(0)
        rig.busy = False
        with closing(Camera("camera", FIXED).frames()) as frames:
            return next(frames).size

    cycle()
    before = open_descriptors()
    assert [cycle(), cycle()] == [(200, 120)] * 2
    eventually(lambda: open_descriptors() <= before)  # the last frame may be let go by another thread


def test_the_real_import_error_is_shown(rig, running, monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2")
    assert "ValueError: numpy.dtype size changed" in next(running()[1]).reason
    with pytest.raises(EdgeError, match=r"numpy\.dtype size changed"):
        list_cameras()
