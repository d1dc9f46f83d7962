"""Cameras: the Pi's own through picamera2, and USB ones through V4L2."""

from edge.capture.camera.device import CameraInfo
from edge.capture.camera.finding import is_camera, list_cameras
from edge.capture.camera.source import Camera

__all__ = ["Camera", "CameraInfo", "is_camera", "list_cameras"]
