"""libcamera's plain types, as far as picamera2 touches them."""

import os
from collections import namedtuple
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace

ControlType = Enum("ControlType", "Other Rectangle Size")
StreamRole = Enum("StreamRole", "StillCapture Raw VideoRecording Viewfinder")
Orientation = Enum("Orientation", [f"Rotate{turn}{mirror}" for turn in (0, 90, 180, 270) for mirror in ("", "Mirror")])
FrameMetadata = SimpleNamespace(Status=Enum("Status", "Success Error"))
ControlId = namedtuple("ControlId", "name type", defaults=[ControlType.Other])
ControlInfo = namedtuple("ControlInfo", "min max default", defaults=[None])
PixelFormat = str
SensorConfiguration = SimpleNamespace


class _Controls:
    draft = SimpleNamespace(NoiseReductionModeEnum=SimpleNamespace(Off=0, Fast=1, HighQuality=2, Minimal=3))

    def __getattr__(self, name):
        return ControlId(name)


controls = _Controls()


@dataclass
class Size:
    width: int
    height: int


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


class Transform:
    def __init__(self, other=None, hflip=0, vflip=0, transpose=0):
        self.__dict__ = dict(vars(other)) if other else {"hflip": hflip, "vflip": vflip, "transpose": transpose}

    def __str__(self):
        return str(vars(self))


class ColorSpace:
    YcbcrEncoding = Enum("YcbcrEncoding", "Null Rec601 Rec709")
    Range = Enum("Range", "Full Limited")

    def __init__(self, other=None, name="", encoding="Null", span="Full"):
        self.primaries = self.transferFunction = name
        self.ycbcrEncoding, self.range = self.YcbcrEncoding[encoding], self.Range[span]
        self.__dict__.update(vars(other) if other else {})

    def __str__(self):
        return self.primaries

    Raw = classmethod(lambda cls: cls(None, "raw"))
    Sycc = classmethod(lambda cls: cls(None, "sYCC", "Rec601"))
    Smpte170m = classmethod(lambda cls: cls(None, "SMPTE170M", "Rec601", "Limited"))
    Rec709 = classmethod(lambda cls: cls(None, "Rec709", "Rec709", "Limited"))


class FrameBuffer:
    class Plane:
        """Keeps a descriptor of its own, as libcamera's does."""

        def __setattr__(self, name, value):
            self.__dict__[name] = os.dup(value) if name == "fd" else value

        def __del__(self, close=os.close):
            close(self.fd)

    def __init__(self, planes):
        self.planes, self.metadata = planes, SimpleNamespace(status=FrameMetadata.Status.Success)


class Request:
    Status = Enum("Status", "Pending Complete")

    def __init__(self, cookie):
        self.cookie, self.buffers = cookie, {}
        self.reuse()

    def reuse(self):
        self.status, self.controls, self.metadata = self.Status.Pending, {}, {}

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def set_control(self, control, value):
        self.controls[control.name] = value


class CameraConfiguration(list):
    Status = Enum("Status", "Valid Adjusted Invalid")
    sensor_config = None
    at = list.__getitem__
