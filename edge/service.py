"""Telling systemd how a service is doing. Outside a unit, nothing is sent."""

import os
import socket
import time
from contextlib import suppress

_PINGS_A_PERIOD = 4
_LONG_STEP_US = 600_000_000


class Supervisor:
    """The sd_notify protocol. Never waits and never raises."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._watchdog_us = int(os.environ.get("WATCHDOG_USEC") or 0)
        self._ping_every_s = (self._watchdog_us or 4e6) / 1e6 / _PINGS_A_PERIOD
        self._ping_due_s = 0.0
        self._ready = False

    def progress(self) -> None:
        """Call this from a loop that has got on with its work. The first call also says that the service is ready."""
        if (now_s := time.monotonic()) >= self._ping_due_s:
            self._ping_due_s = now_s + self._ping_every_s
            if self._send("WATCHDOG=1" if self._ready else "READY=1\nWATCHDOG=1"):
                self._ready = True

    def describe(self, text: str) -> None:
        """The line that `systemctl status` shows."""
        self._send("STATUS=" + " ".join(text.split()))

    def begin_long_step(self) -> None:
        """Ask for ten minutes from the start timeout and the watchdog, for work that holds every thread up."""
        self._send(f"EXTEND_TIMEOUT_USEC={_LONG_STEP_US}")
        if self._watchdog_us:
            self._send(f"WATCHDOG_USEC={max(_LONG_STEP_US, self._watchdog_us)}")

    def end_long_step(self) -> None:
        if self._watchdog_us:
            self._send(f"WATCHDOG_USEC={self._watchdog_us}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, text: str) -> bool:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                return bool(sender.sendto(text.encode(errors="replace"), socket.MSG_DONTWAIT, self._address))
        return False
