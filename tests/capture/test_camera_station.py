"""The installed `edge run --source camera`, on 13 MP frames from the stand-in libcamera."""

import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from edge.bus.subscriber import follow, subscribe
from edge.files import pictures_in
from edge.messages import BusVerdict, Status
from tests.camera import camera_showing


def test_verdicts_come_and_an_outage_is_told_and_ends(recipe_path, parts_folder, tmp_path):
    pytest.importorskip("videodev2")
    part = cv2.imread(pictures_in(parts_folder / "good")[0])
    frame = cv2.resize(part, (4208, 3120))
    dead, endpoint = tmp_path / "dead", f"ipc://{tmp_path}/bus"
    environment = camera_showing([frame], tmp_path / "frames", fps=5, dead_while=str(dead))
    config = tmp_path / "edge.toml"
    config.write_text("[camera]\nexposure_us = 520\ngain = 1\nred_gain = 2\nblue_gain = 2\nfocus = 1\n")
    command = [Path(sys.executable).with_name("edge"), "run", config, "--source", "camera", "--recipe", recipe_path]

    def silence(text):
        assert station.poll() is None, text

    def until(wanted):
        return next(message for _, message in zip(range(600), messages, strict=False) if wanted(message))

    with (
        subscribe(endpoint) as socket,
        subprocess.Popen([*command, "--parts", "frames", "--publish", endpoint], env=environment) as station,
    ):
        try:
            messages = follow(socket, silence, while_silent=lambda: silence("it has ended"))
            verdict = until(lambda message: isinstance(message, BusVerdict))
            assert (verdict.source, verdict.origin) == ("camera", "live")
            assert verdict.label is not None
            assert verdict.box[2] > 1000
            dead.touch()
            blind = until(lambda message: isinstance(message, Status) and message.state == "blind")
            assert "camera: the camera gives no frames; check its cable and power" in blind.warnings
            dead.unlink()
            assert until(lambda message: isinstance(message, BusVerdict)).label == verdict.label
        finally:
            station.terminate()
    assert station.returncode == 0
