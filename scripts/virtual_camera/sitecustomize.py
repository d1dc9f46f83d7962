"""What picamera2 needs to run on libcamera's virtual camera, which has no DMA heap and no raw stream."""

import runpy
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import libcamera

for name, file in {"pykms": "pykms.py", "picamera2.dma_heap": "memfd_heap.py"}.items():
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(runpy.run_path(Path(__file__).parents[2] / "tests/stand_in" / file))

import picamera2  # noqa: E402

SIZE = (4208, 3120)


class ThreePlanes:
    """The virtual camera wants an entry for each plane, where a Pi takes one for all."""

    Plane = libcamera.FrameBuffer.Plane

    def __new__(cls, whole):
        sixth, planes = whole[0].length // 6, [whole[0], cls.Plane(), cls.Plane()]
        for plane, (offset, length) in zip(planes, [(0, 4), (4, 1), (5, 1)], strict=True):
            plane.offset, plane.length = offset * sixth, length * sixth
        planes[1].fd = planes[2].fd = planes[0].fd  # the allocator knows a buffer by the first one's descriptor
        return libcamera.FrameBuffer(planes)


picamera2.allocators.dmaallocator.libcamera = SimpleNamespace(FrameBuffer=ThreePlanes)
picamera2.Picamera2._get_raw_modes = lambda self: []
picamera2.Picamera2._select_native_mode = lambda self, modes: {"size": SIZE, "format": "YUV420"}
