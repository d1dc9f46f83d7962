"""Takes the place of `picamera2.dma_heap`, so that picamera2's own allocator works without /dev/dma_heap."""

import ctypes
import os
import termios
from types import SimpleNamespace

DMA_BUF_IOCTL_SYNC = termios.FIOCLEX  # one that every file takes, and that changes nothing here
DMA_BUF_SYNC_START = DMA_BUF_SYNC_END = DMA_BUF_SYNC_READ = DMA_BUF_SYNC_RW = 0


class dma_buf_sync(ctypes.Structure):  # noqa: N801
    _fields_ = [("flags", ctypes.c_uint64)]


class DmaHeap:
    def alloc(self, name, size):
        descriptor = os.memfd_create(name)
        os.ftruncate(descriptor, size)
        return SimpleNamespace(get=lambda: descriptor, isValid=lambda: True)

    def close(self):
        pass
