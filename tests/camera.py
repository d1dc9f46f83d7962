"""Feeds the stand-in libcamera in tests/stand_in, for an `edge` in another process."""

import json
import os
from pathlib import Path

import cv2
import numpy as np

STAND_IN = Path(__file__).parent / "stand_in"


def yuv420(bgr):
    """As a Pi lays it out: full range, [h * 3 / 2, stride], with rows padded to 128 bytes."""
    height, width = bgr.shape[:2]
    stride = -(-width // 128) * 128
    luma, red, blue = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
    halves = [cv2.resize(plane, (width // 2, height // 2), interpolation=cv2.INTER_AREA) for plane in (blue, red)]
    planes = [np.pad(plane, ((0, 0), (0, (stride - width) * plane.shape[1] // width))) for plane in (luma, *halves)]
    return np.concatenate([plane.ravel() for plane in planes]).reshape(-1, stride)


def camera_showing(frames, path, **rig):
    """An environment whose camera shows these BGR frames in a loop, kept in the file `path`. See `Rig` for the rest."""
    with Path(path).open("wb") as file:
        for bgr in frames:
            file.write(yuv420(bgr))
    return camera_environment(size=bgr.shape[1::-1], frames=str(path), **rig)


def camera_environment(**rig):
    paths = os.pathsep.join(filter(None, [str(STAND_IN), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": paths, "STAND_IN_CAMERA": json.dumps(rig)}
