"""A stand-in for libcamera under the real picamera2. Put the folder above this one on PYTHONPATH.

`rig` is the hardware: see `Rig`. In another process, STAND_IN_CAMERA holds its fields as JSON.
"""

import sys

import memfd_heap

from .camera import CameraManager, Rig, rig  # noqa: F401
from .records import *  # noqa: F403

_libcamera = sys.modules[__name__]
sys.modules["picamera2.dma_heap"] = memfd_heap
