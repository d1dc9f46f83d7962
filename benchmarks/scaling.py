"""Each job at its usual size and at ten times that: `python -m benchmarks.scaling [JOB...]`.

The figures are CPU time and peak memory of a fresh process, start-up included, or of the station alone.
"""

import os
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import zmq

from benchmarks.interfaces import ENDPOINT, started
from benchmarks.timing import machine, print_table
from edge.bus.subscriber import subscribe
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig

VIDEO_FRAMES = 60


@cache
def pictures(folder, classes, each):
    """A folder for each class, of small textures that differ in tint and grain."""
    rng, name = np.random.default_rng(0), f"{classes}x{each}"
    for kind in range(classes):
        (folder / name / f"kind{kind}").mkdir(parents=True)
        tint, grain = rng.uniform(70, 180, 3), rng.uniform(0.6, 3, 2)
        for number in range(each):
            texture = cv2.GaussianBlur(rng.normal(0, 60, (96, 96)), (0, 0), grain[0], sigmaY=grain[1])
            bgr = cv2.convertScaleAbs(texture[..., None] + tint + rng.normal(0, 6, 3))
            cv2.imwrite(str(folder / name / f"kind{kind}/{number}.jpg"), bgr)
    return name


@cache
def belt(folder, seeds):
    """A video with so many seeds in view, and a folder with some of its frames."""
    sim = SimConfig(scene="seeds", seeds_in_view=seeds, seed_length_mm=9, width_px=1248, height_px=936)
    line, name = SimulatedLine(sim), f"belt{seeds}"
    (folder / name).mkdir()
    video = cv2.VideoWriter(str(folder / f"{name}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), sim.fps, (1248, 936))
    for number in range(VIDEO_FRAMES):
        video.write(bgr := line.frame_at(number / sim.fps).read())
        if number % 12 == 0:
            cv2.imwrite(str(folder / name / f"{number}.jpg"), bgr)
    video.release()
    return name


def cost(folder, *arguments, subscribers=0):
    """CPU seconds and peak MB of an `edge` command on one core."""
    with ExitStack() as stack:
        poller, ended = zmq.Poller(), 0
        for _ in range(subscribers):
            poller.register(stack.enter_context(subscribe(ENDPOINT)), zmq.POLLIN)
        process = started(folder, *arguments, cores=[max(os.sched_getaffinity(0))])
        while not ended:
            for socket, _ in poller.poll(100):
                socket.recv_multipart()
            ended, status, usage = os.wait4(process.pid, os.WNOHANG if subscribers else 0)
    if status:
        raise RuntimeError(f"edge {' '.join(arguments)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@cache
def train(folder, classes=5, each=20):
    name = pictures(folder, classes, each)
    return cost(folder, "train", name, "-o", f"{name}.recipe", "--pass", "kind0")


def recipe(folder, classes=5):
    train(folder, classes, 20)
    return f"{classes}x20.recipe"


def run(folder, source, subscribers=1):
    options = ("--recipe", recipe(folder), "--source", source, "--publish", ENDPOINT)
    return cost(folder, "run", *options, subscribers=subscribers)


JOBS = {
    "train, 100 pictures": lambda folder, times: train(folder, 5, 20 * times),
    "train, 5 classes of 20": lambda folder, times: train(folder, 5 * times, 20),
    "inspect, 100 pictures": lambda folder, times: cost(
        folder, "inspect", recipe(folder), pictures(folder, 5, 20 * times)
    ),
    "evaluate, 100 pictures": lambda folder, times: cost(
        folder, "evaluate", recipe(folder), pictures(folder, 5, 20 * times)
    ),
    "evaluate, 5 classes of 20": lambda folder, times: cost(
        folder, "evaluate", recipe(folder, 5 * times), pictures(folder, 5 * times, 20)
    ),
    "compare, 30 pictures": lambda folder, times: cost(folder, "compare", pictures(folder, 3, 10 * times)),
    "split, 20 seeds a photo": lambda folder, times: cost(
        folder, "inspect", "--split", recipe(folder), belt(folder, 20 * times)
    ),
    "track, 20 seeds in view": lambda folder, times: run(folder, belt(folder, 20 * times) + ".avi"),
    "publish, 3 subscribers": lambda folder, times: run(folder, pictures(folder, 5, 200), 3 * times),
}

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, job in JOBS.items():
            if name.split(",")[0] in sys.argv[1:] or not sys.argv[1:]:
                (usual_s, usual_mb), (large_s, large_mb) = (job(Path(scratch), times) for times in (1, 10))
                rows.append([name, f"{usual_s:.1f}", f"{large_s:.1f}", f"{usual_mb:.0f}", f"{large_mb:.0f}"])
    print_table(["usual job", "CPU s", "at ten times", "MB", "at ten times"], rows)
    print(machine())
