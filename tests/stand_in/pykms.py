"""picamera2 imports this for a preview that edge never shows."""

from types import SimpleNamespace

PixelFormat = SimpleNamespace(**dict.fromkeys(["RGB888", "BGR888", "XRGB8888", "XBGR8888", "YUV420", "YVU420", "NV12"]))
