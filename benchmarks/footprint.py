"""The daemon's memory and start-up on 13 MP camera frames: `python -m benchmarks.footprint [SECONDS]`.

It runs the installed `edge run` on the real picamera2 over the stand-in libcamera, whose buffers are the
process's only shared memory. The kernel's high-water mark, less those buffers, is the peak.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, print_table
from edge.bus.subscriber import follow, subscribe
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import Example
from edge.learn.teach import teach_classifier
from tests.camera import camera_showing

FPS, FRAMES, RESTARTS, WORKERS = 10, 30, 3, 4  # a Pi has four cores
LOCKED = "[camera]\nexposure_us = 520\ngain = 1\nred_gain = 2\nblue_gain = 2\nfocus = 1\n"  # as after calibrating
TARGET_MB, TARGET_S = 350, 3


def belt_frames(line):
    """A stretch of the simulated belt, joined into a loop so that the last frame leads on to the first."""
    view_s = 416 / 300
    loop = np.hstack([line.frame_at(view_s * (number + 1)).read() for number in (2, 1, 0)])
    for number in range(FRAMES):
        yield np.roll(loop, number * loop.shape[1] // FRAMES, axis=1)[:, :FRAME_WIDTH]


def memory_mb(pid):
    fields = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "kB" in line)
    return {name: int(value.split()[0]) * 1024 / 1e6 for name, value in fields.items()}


def run_station(folder, recipe, environment, seconds):
    """Seconds until the station tells systemd that it is ready, its memory after `seconds`, and its last status."""
    endpoint, notify = f"ipc://{folder}/bus", folder / "notify"
    notify.unlink(missing_ok=True)
    command = [Path(sys.executable).with_name("edge"), "run", folder / "edge.toml", "--source", "camera"]
    command += ["--recipe", recipe, "--publish", endpoint, "--workers", str(WORKERS)]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, subscribe(endpoint) as bus:
        systemd.bind(str(notify))
        systemd.settimeout(600)
        started_s = time.monotonic()
        station = subprocess.Popen(command, env=environment | {"NOTIFY_SOCKET": str(notify)}, stderr=subprocess.DEVNULL)
        try:
            while b"READY=1" not in systemd.recv(4096):
                pass
            ready_s = time.monotonic() - started_s
            cpu_s = sum(map(int, Path(f"/proc/{station.pid}/stat").read_text().split()[13:15])) / os.sysconf(
                "SC_CLK_TCK"
            )
            time.sleep(seconds)
            memory = memory_mb(station.pid)
        finally:
            station.terminate()
            station.wait()
        *_, last = follow(bus, lambda _: None)
    return ready_s, cpu_s, memory, last


def main(seconds):
    rows = []
    for scene in ("boards", "seeds"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "edge.toml").write_text(LOCKED)
            size = {"width_px": FRAME_WIDTH, "height_px": FRAME_HEIGHT}
            line = SimulatedLine(SimConfig(scene=scene, board_length_mm=274, board_gap_mm=142, **size))
            recipe = "softwood"
            if scene == "seeds":
                recipe = folder / "seeds.recipe"
                save_recipe(teach_classifier([Example(*pair) for pair in line.seed_examples(60)]).recipe, recipe)
            environment = camera_showing(belt_frames(line), folder / "frames", fps=FPS)
            run_station(folder, recipe, environment, min(seconds, 10))  # fills the caches
            starts = [run_station(folder, recipe, environment, 0)[:2] for _ in range(RESTARTS)]
            *_, memory, last = run_station(folder, recipe, environment, seconds)
        peak_mb = memory["VmHWM"] - memory["RssShmem"]
        ready_s, cpu_s = np.min(starts, axis=0)
        rows.append(
            [
                "softwood, boards" if scene == "boards" else "classify, seeds",
                f"{ready_s:.1f}" + " MISSED" * bool(ready_s > TARGET_S),
                f"{cpu_s:.1f}",
                f"{peak_mb:.0f}" + " MISSED" * (peak_mb > TARGET_MB),
                *(f"{memory[field]:.0f}" for field in ("RssAnon", "RssFile", "RssShmem")),
                sum(last.counts.values()),
                last.dropped,
            ]
        )
    print(machine())
    header = ["", "ready, s", "CPU until then, s", "peak, MB", "heap at the end", "libraries", "camera buffers"]
    print_table([*header, "verdicts", "dropped"], rows)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30)
