"""The archive's views and its export through HTTP, from a display in a process of its own.

    python benchmarks/archive_views.py FOLDER

FOLDER is the one that benchmarks/archive.py has filled.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from archive import START
from timing import machine, print_table

fetch = build_opener(ProxyHandler({})).open


def views() -> dict[str, str]:
    def between(since_h: float, until_h: float, **more: str) -> str:
        since, until = ((START + timedelta(hours=hours)).isoformat() for hours in (since_h, until_h))
        return urlencode({"since": since, "until": until, **more})

    return {
        "stations, labels, disk use": "overview",
        "newest page": "verdicts",
        "a page near the oldest": "verdicts?before=100000",
        "rare label, outcome, time": f"verdicts?{between(3.21, 60.7, label='stone', outcome='reject')}",
        "nearly no match": f"verdicts?{between(3.21, 60.7, station='boards', label='stone', outcome='unsure')}",
        "rare label with a picture": "verdicts?label=stone&with_photo=true",
        "corrected": "verdicts?corrected=true",
        "one verdict": "verdicts/1234567",
        "report: everything": "report",
        "report: three days, odd ends": f"report?{between(0.1234, 71.4321)}",
        "report: a shift of one station": f"report?{between(20.0123, 28.0123, station='seeds-2')}",
        "report: a quarter of an hour": f"report?{between(40.0123, 40.26)}",
    }


def taken_ms(url: str) -> float:
    start_s = time.perf_counter()
    fetch(url).read()
    return 1000 * (time.perf_counter() - start_s)


def cpu_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])) / os.sysconf(
        "SC_CLK_TCK"
    )


def measure(url: str, pid: int, rounds: int = 9) -> list[int]:
    start_s = cpu_s(pid)
    times_ms = sorted(taken_ms(url) for _ in range(rounds))
    return [round(ms) for ms in (times_ms[0], times_ms[rounds // 2], 1000 * (cpu_s(pid) - start_s) / rounds)]


def memory_mb(pid: int) -> str:
    return f"{int(Path(f'/proc/{pid}/status').read_text().split('VmRSS:')[1].split()[0]) / 1000:.0f} MB"


def export(api: str, pid: int, seconds: float) -> list[tuple[str, str]]:
    """One download runs, and another has stalled."""
    before, waits_ms, lines, done = memory_mb(pid), [], 0, threading.Event()

    def browse() -> None:
        while not done.wait(0.1):
            waits_ms.append(taken_ms(f"{api}verdicts"))

    (browser := threading.Thread(target=browse, daemon=True)).start()
    with fetch(f"{api}verdicts.csv"), fetch(f"{api}verdicts.csv") as running:
        start_s = time.perf_counter()
        while time.perf_counter() < start_s + seconds and (chunk := running.read(2**16)):
            lines += chunk.count(b"\n")
        rate, after = lines / (time.perf_counter() - start_s), memory_mb(pid)
    done.set()
    browser.join()
    return [
        ("lines", f"{lines:,}, at {rate:,.0f} a second"),
        ("the display's memory", f"{before} before, {after} at the end"),
        (
            "newest page meanwhile",
            f"{sorted(waits_ms)[len(waits_ms) // 2]:.0f} ms median, {max(waits_ms):.0f} at worst",
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--export-seconds", type=float, default=30)
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    api = f"http://127.0.0.1:{port}/api/archive/"
    with tempfile.TemporaryDirectory() as data:
        Path(data, "archive").symlink_to(options.folder.resolve(strict=True))
        command = ["display", f"ipc://{data}/station", "--data", data, "--port", str(port)]
        with subprocess.Popen([sys.executable, "-m", "edge", *command], stdout=subprocess.DEVNULL) as display:
            try:
                while display.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.1)
                else:
                    sys.exit("the display did not start")
                rows = [(name, *measure(api + path, display.pid)) for name, path in views().items()]
                print(machine())
                print_table(["view", "best ms", "median ms", "the display's CPU ms"], rows)
                print_table(["export", "measured"], export(api, display.pid, options.export_seconds))
            finally:
                display.terminate()


if __name__ == "__main__":
    main()
