"""How soon the Live view shows a frozen station and a frozen display: `python -m benchmarks.live`."""

import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.display import display_of, running

ROUNDS = 5


def noticed_s(page, process):
    page.wait_for_selector(".live-stage:not(.old) img", timeout=120_000)
    time.sleep(random.random())  # at any moment between two heartbeats
    process.send_signal(signal.SIGSTOP)
    try:
        frozen_s = time.monotonic()
        page.wait_for_function("() => document.querySelector('.live-banner.halted')")
        return time.monotonic() - frozen_s
    finally:
        process.send_signal(signal.SIGCONT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        endpoint, page = (
            f"ipc://{folder}/bus",
            playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
        )
        with (
            running(
                "run", "--source", "sim", "--fps", "2", "--publish", endpoint, stderr=subprocess.DEVNULL
            ) as station,
            display_of(endpoint, Path(folder)) as (display, url),
        ):
            page.goto(url)
            for name, process in (("station", station), ("display", display)):
                longest_s = max(noticed_s(page, process) for _ in range(ROUNDS))
                print(f"A frozen {name} shows after {longest_s:.2f} s, the longest of {ROUNDS}")
            stopped_s = time.monotonic()
            display.terminate()
            display.wait()
            print(f"SIGTERM ends the display in {time.monotonic() - stopped_s:.2f} s")
