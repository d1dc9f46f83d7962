"""A stand-in for systemd's end of sd_notify."""

import select
import socket
import uuid

import pytest


@pytest.fixture
def systemd(monkeypatch):
    """Gives the lines that have come since it was last called."""
    name = f"edge-test-{uuid.uuid4().hex}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "400000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(f"\0{name}")

        def said():
            lines = []
            while select.select([receiver], [], [], 0)[0]:
                lines += receiver.recv(4096).decode().splitlines()
            return lines

        yield said
