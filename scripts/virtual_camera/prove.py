"""Runs inside the tree that scripts/virtual-camera makes."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig

SIZE, FPS, STILLS, FRAMES = (4208, 3120), 10, 4, 40
EDGE, ENDPOINT = Path(sys.executable).with_name("edge"), "ipc://bus"
SHIMMED = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "LIBCAMERA_LOG_LEVELS": "*:FATAL"}
GRAB = """
import sys, time, cv2
from edge.capture.camera import Camera, list_cameras
from edge.config.camera import CameraConfig
print(list_cameras())
for opening in range(2):
    frames = Camera("camera", CameraConfig()).frames()
    picture = next(frames)
    assert hasattr(picture, "captured_s"), picture
    assert abs(time.monotonic() - picture.captured_s) < 5, "the timestamp is on another clock"
    frames.close()
cv2.imwrite("seen.png", picture.read(8))
"""


def check(holds, what):
    print("ok    " if holds else "FAILED", what, flush=True)
    return holds


def main():
    line, stills = SimulatedLine(SimConfig(scene="boards")), []
    Path("frames").mkdir()
    Path("stills").mkdir()
    for number in range(STILLS):
        stills.append(cv2.resize(line.board(number).picture.read(), SIZE))
        cv2.imwrite(f"stills/{number}.png", stills[-1])
        # The virtual camera passes a JPEG's values on as they are, and calls them limited range.
        cv2.imwrite(f"frames/{number}.jpg", cv2.convertScaleAbs(stills[-1], alpha=219 / 255, beta=16))
    formats = [{"width": SIZE[0], "height": SIZE[1], "frame_rates": [FPS]}]
    camera = {"supported_formats": formats, "frames": {"path": f"{Path.cwd()}/frames"}, "model": "virtual belt"}
    Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml").write_text(json.dumps({"Virtual0": camera}))

    subprocess.run([sys.executable, "-c", GRAB], env=SHIMMED, check=True)
    seen = cv2.imread("seen.png")
    shown = [cv2.resize(still, seen.shape[1::-1], interpolation=cv2.INTER_AREA) for still in stills]
    error = min(np.abs(seen.astype(int) - each).mean() for each in shown)

    options = ["--source", "camera", "--recipe", "softwood", "--parts", "frames", "--publish", ENDPOINT]
    with subprocess.Popen([EDGE, "watch", ENDPOINT, "--json"], stdout=subprocess.PIPE) as watcher:
        try:
            subprocess.run([EDGE, "run", *options, "--frames", str(FRAMES)], env=SHIMMED, check=True, timeout=900)
            verdicts = [json.loads(each) for each in watcher.communicate(timeout=60)[0].splitlines()]
        finally:
            watcher.kill()
    files = subprocess.run([EDGE, "inspect", "softwood", "stills", "--json"], stdout=subprocess.PIPE, check=True)
    expected = {(each["outcome"], each["label"]) for each in map(json.loads, files.stdout.splitlines())}
    given = {(each["outcome"], each["label"]) for each in verdicts}
    results = [
        check(error < 2, f"a frame read after closing differs from its file by {error:.2f} grey levels"),
        check({verdict["origin"] for verdict in verdicts} == {"live"}, f"{len(verdicts)} live verdicts"),
        check(given <= expected, f"they are {sorted(given)}; from the files, {sorted(expected)}"),
    ]
    return not all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main())
