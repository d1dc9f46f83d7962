"""A real `edge run` on the moving simulator, heard by a subscriber: `python -m benchmarks.station`."""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.line import seed_inspector
from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, print_table
from edge.bus.subscriber import subscribe
from edge.bus.wire import decode
from edge.config import SimConfig
from edge.inspection.recipe import save_recipe
from edge.messages import BusVerdict, Stretch

ENDPOINT, SECONDS = "tcp://127.0.0.1:15556", 20
LOADS = {
    "13 MP, 100 seeds in view": ({"width_px": FRAME_WIDTH, "height_px": FRAME_HEIGHT, "seeds_in_view": 100}, {}),
    "overloaded": ({"seeds_in_view": 150, "speed_mm_s": 1500, "exposure_us": 100, "fps": 20}, {"workers": 1}),
}


def cpu_s_and_mb(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(fields[23]) * os.sysconf(
        "SC_PAGESIZE"
    ) >> 20


def measured(sim, station, folder):
    sim = {"scene": "seeds", **sim}
    save_recipe(seed_inspector(SimConfig(**sim)).recipe, folder / "seeds.recipe")
    sections = {"station": {"recipe": "seeds.recipe", "source": "sim", "publish": ENDPOINT, **station}, "sim": sim}
    lines = [
        f"{name}.{key} = {msgspec.json.encode(value).decode()}"
        for name, keys in sections.items()
        for key, value in keys.items()
    ]
    (folder / "line.toml").write_text("\n".join(lines))
    command = [sys.executable, "-m", "edge", "run", folder / "line.toml"]
    with subscribe(ENDPOINT, stretches=True) as socket, subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            listen(socket, 4)
            start, first = cpu_s_and_mb(process.pid), listen(socket, SECONDS / 2)
            middle, second = cpu_s_and_mb(process.pid), listen(socket, SECONDS / 2)
            end = cpu_s_and_mb(process.pid)
        finally:
            process.terminate()
    heard = first + second
    verdicts = [(message, at) for message, at in heard if isinstance(message, BusVerdict)]
    outcomes = Counter(verdict.outcome for verdict, _ in verdicts)
    on_the_bus_ms = [1000 * (at - verdict.time).total_seconds() - verdict.latency_ms for verdict, at in verdicts]
    latencies_ms = [[each.latency_ms for each, _ in half if isinstance(each, BusVerdict)] for half in (first, second)]
    return {
        "frames a second": f"{sum(isinstance(message, Stretch) for message, _ in heard) / SECONDS:.1f}",
        "parts a second": f"{len(verdicts) / SECONDS:.0f}",
        "skipped, with an `error` verdict": f"{outcomes['error'] / len(verdicts):.0%}",
        "cores busy, drawing the frames included": f"{(end[0] - start[0]) / SECONDS:.2f}",
        "longest latency in each half, ms": ", ".join(f"{max(half):.0f}" for half in latencies_ms),
        "memory after each half, MB": f"{middle[1]}, {end[1]}",
        "verdict to subscriber, median and 99th percentile, ms": "{:.2f}, {:.2f}".format(
            *np.percentile(on_the_bus_ms, (50, 99))
        ),
    }


def listen(socket, seconds):
    """The messages of so long, from the first verdict on, each with the time that it came."""
    heard, until_s = [], float("inf")
    while time.monotonic() < until_s:
        if not socket.poll(60_000):
            raise RuntimeError("the station is silent")
        frames, at = socket.recv_multipart(), datetime.now(UTC)
        heard.append((message := decode(frames), at))
        if isinstance(message, BusVerdict):
            until_s = min(until_s, time.monotonic() + seconds)
    return heard


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = {name: measured(*load, Path(scratch)) for name, load in LOADS.items()}
    print_table(["", *results], [[row, *(each[row] for each in results.values())] for row in results["overloaded"]])
    print(machine())
