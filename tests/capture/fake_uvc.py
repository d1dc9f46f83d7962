"""The uvcvideo driver and its camera, at the level of system calls, on a clock of their own."""

import errno
import mmap
import os
from collections import deque

import cv2
import numpy as np
import videodev2 as v4l2

MJPEG, YUYV = v4l2.V4L2_PIX_FMT_MJPEG, v4l2.V4L2_PIX_FMT_YUYV
EXPOSURE, GAIN = v4l2.V4L2_CID_EXPOSURE_ABSOLUTE, v4l2.V4L2_CID_GAIN
WHITE, FOCUS = v4l2.V4L2_CID_WHITE_BALANCE_TEMPERATURE, v4l2.V4L2_CID_FOCUS_ABSOLUTE
MODES = {  # each value's mode, and that mode's value for "by hand"
    EXPOSURE: (v4l2.V4L2_CID_EXPOSURE_AUTO, 1),
    WHITE: (v4l2.V4L2_CID_AUTO_WHITE_BALANCE, 0),
    FOCUS: (v4l2.V4L2_CID_FOCUS_AUTO, 0),
}
LIMITS = {EXPOSURE: (1, 5000, 1), GAIN: (0, 70, 1), WHITE: (2800, 6500, 10), FOCUS: (0, 255, 5)}
FRAME_S = 0.1


def failure(number):
    return OSError(number, os.strerror(number))


class FakeUvc:
    """A frame is all one grey: its sequence number, modulo 200, plus 20."""

    def __init__(self):
        self.clock_s, self.fault, self.stalled, self.damaged, self.stuck = 100.0, None, False, (), ()
        self.sizes = {MJPEG: [(64, 48), (128, 96)], YUYV: [(64, 48), (128, 96)]}
        self.automatic = {EXPOSURE: 156, WHITE: 4600, FOCUS: 35}
        self.stamps_s, self.opened = {}, 0
        self.power_on()

    def power_on(self):
        self.controls = dict.fromkeys(LIMITS, 10) | {mode: 3 if hand else 1 for mode, hand in MODES.values()}

    def now_s(self):
        return self.clock_s

    def open(self, path):
        if self.fault:
            raise failure(self.fault)
        self.opened += 1
        self.path, self._next_s, self._sequence, self._empty, self._full = path, None, 0, deque(), deque()
        return self

    def close(self):
        self.opened -= 1

    def map(self, length, offset):
        return self._memory[offset]

    def wait(self, timeout_s):
        self.pass_time(timeout_s if self.stalled else min(timeout_s, FRAME_S))

    def pass_time(self, seconds):
        self.clock_s += seconds + 1e-9
        while self._next_s <= self.clock_s:
            if self._empty and not self.stalled:  # without a buffer the new frame is lost, and the old ones stay
                self._full.append((self._empty.popleft(), self._sequence, self._next_s - FRAME_S))
            self._sequence, self._next_s = self._sequence + 1, self._next_s + FRAME_S

    def ioctl(self, request, it):
        if self.fault:
            raise failure(self.fault)
        name = next(name for name in dir(self) if getattr(v4l2, f"VIDIOC{name.upper()}", None) == request)
        getattr(self, name)(it)

    def _querycap(self, it):
        it.card[:4], it.bus_info[:5] = b"Fake", b"usb-1"
        it.device_caps = v4l2.V4L2_CAP_META_CAPTURE if self.path.endswith("video1") else v4l2.V4L2_CAP_VIDEO_CAPTURE

    def _try_fmt(self, it):
        pix = it.fmt.pix
        pix.pixelformat = pix.pixelformat if pix.pixelformat in self.sizes else next(iter(self.sizes))
        pix.width, pix.height = min(self.sizes[pix.pixelformat], key=lambda size: abs(size[0] - pix.width))
        pix.bytesperline = 2 * pix.width + 32

    def _s_fmt(self, it):
        self.format = it.fmt.pix

    def _s_parm(self, it):
        it.parm.capture.timeperframe = v4l2.v4l2_fract(1, round(1 / FRAME_S))

    def _reqbufs(self, it):
        self._memory = [mmap.mmap(-1, 1 << 16) for _ in range(it.count)]

    def _querybuf(self, it):
        it.length, it.m.offset = 1 << 16, it.index

    def _qbuf(self, it):
        assert it.index not in [*self._empty, *(full[0] for full in self._full)], "queued twice"
        self._empty.append(it.index)

    def _dqbuf(self, it):
        if not self._full:
            raise failure(errno.EAGAIN)
        it.index, it.sequence, stamp_s = self._full.popleft()
        it.timestamp.tv_sec, it.timestamp.tv_usec = divmod(round(stamp_s * 1e6), 10**6)
        it.flags = v4l2.V4L2_BUF_FLAG_ERROR * (it.sequence in self.damaged)
        pix, grey = self.format, it.sequence % 200 + 20
        self.stamps_s[grey] = stamp_s
        if pix.pixelformat == MJPEG:
            data = cv2.imencode(".jpg", np.full((pix.height, pix.width, 3), grey, np.uint8))[1].tobytes()
        else:
            data = bytes([round(16 + grey * 219 / 255), 128]) * (pix.height * pix.bytesperline // 2)
        self._memory[it.index][: len(data)], it.bytesused = data, len(data)

    def _streamon(self, it):
        self._next_s = self.clock_s + FRAME_S

    def _streamoff(self, it):
        self._empty.clear()

    def _queryctrl(self, it):
        if it.id not in LIMITS:
            raise failure(errno.EINVAL)
        it.minimum, it.maximum, it.step = LIMITS[it.id]

    def _is_automatic(self, identity):
        return identity in MODES and self.controls[MODES[identity][0]] != MODES[identity][1]

    def _g_ctrl(self, it):
        if it.id not in self.controls:
            raise failure(errno.EINVAL)
        it.value = self.automatic[it.id] if self._is_automatic(it.id) else self.controls[it.id]

    def _s_ctrl(self, it):
        if it.id not in self.controls or it.id in self.stuck or self._is_automatic(it.id):
            raise failure(errno.EACCES if it.id in self.controls else errno.EINVAL)
        self.controls[it.id] = it.value
