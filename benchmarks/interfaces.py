"""Speed as a user meets it, start-up included: `python -m benchmarks.interfaces DATA [start folder daemon]`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.line import seed_inspector
from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, print_table
from edge.bus.subscriber import follow, subscribe
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.files import pictures_in
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import Example, read_classes
from edge.learn.teach import teach_classifier
from edge.messages import BusVerdict
from edge.picture import Picture

EDGE = [sys.executable, "-m", "edge"]
ENDPOINT = "tcp://127.0.0.1:15656"
CORES = sorted(os.sched_getaffinity(0))
LARGE, SMALL, VIDEO_FRAMES = 60, 2400, 150


def prepare(data, folder):
    """Pictures, a video and recipes for them."""
    boards = [cv2.imread(path) for path in pictures_in(data / "wood-fullres")]
    (folder / "large").mkdir()
    for first in range(12):
        tiles = [boards[(first + at) % len(boards)] for at in range(8)]
        frame = np.vstack([np.hstack(tiles[at : at + 2]) for at in range(0, 8, 2)])[:FRAME_HEIGHT, :FRAME_WIDTH]
        jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
        for number in range(first, LARGE, 12):
            jpeg.tofile(folder / f"large/{number:02}.jpg")
    examples = [Example(Picture.from_file(folder / f"large/{at:02}.jpg"), "ab"[at % 2]) for at in range(6)]
    save_recipe(teach_classifier(examples).recipe, folder / "large.recipe")

    (folder / "small").mkdir()
    beans = pictures_in(data / "coffee-beans/test")
    for number in range(SMALL):
        shutil.copyfile(beans[number % len(beans)], folder / f"small/{number:04}.jpg")
    save_recipe(teach_classifier(read_classes(data / "coffee-beans/train")[::10]).recipe, folder / "small.recipe")

    sim = SimConfig(scene="seeds", seeds_in_view=40)
    save_recipe(seed_inspector(sim).recipe, folder / "seeds.recipe")
    line = SimulatedLine(sim)
    video = cv2.VideoWriter(str(folder / "seeds.avi"), cv2.VideoWriter.fourcc(*"MJPG"), sim.fps, (832, 624))
    for number in range(VIDEO_FRAMES):
        video.write(line.frame_at(number / sim.fps).read())
    video.release()

    rows = np.random.default_rng(0).normal(0, 0.01, (40, 200)) + np.sin(np.arange(200) / np.tile([[20], [21]], (20, 1)))
    lines = [",".join(["kind", *map(str, range(1000, 1200))])]
    lines += [",".join([("good", "bad")[at % 2], *map(str, row)]) for at, row in enumerate(rows)]
    (folder / "spectra.csv").write_text("\n".join(lines))
    (folder / "spectrum.csv").write_text("\n".join(lines[:2]))
    wall_s(folder, "train", "spectra.csv", "-o", "spectra.recipe")


def started(folder, *arguments, cores=CORES, **pipes):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **pipes}
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    return subprocess.Popen([*pinned, *EDGE, *map(str, arguments)], cwd=folder, **pipes)


def wall_s(folder, *arguments, cores=CORES):
    start_s = time.perf_counter()
    if started(folder, *arguments, cores=cores).wait():
        raise RuntimeError(f"edge {' '.join(map(str, arguments))} failed")
    return time.perf_counter() - start_s


def replayed(folder, recipe, source, *options, cores=CORES):
    """The seconds until a station's first verdict is heard, and from there to its last."""
    start_s = time.perf_counter()
    arguments = ("run", "--recipe", recipe, "--source", source, "--publish", ENDPOINT, *options)
    with subscribe(ENDPOINT) as socket, started(folder, *arguments, cores=cores):
        heard_s = []
        for message in follow(socket, lambda _: None):
            if isinstance(message, BusVerdict):
                heard_s.append(time.perf_counter())
    return heard_s[0] - start_s, heard_s[-1] - heard_s[0]


def least(calls, rounds):
    """Each call's least result. They take turns, so that a change of load falls on all alike."""
    return np.min([[call() for call in calls] for _ in range(rounds)], axis=0)


def start(folder):
    calls = {
        "`edge --help`": partial(wall_s, folder, "--help"),
        "`edge inspect`, one spectrum": partial(wall_s, folder, "inspect", "spectra.recipe", "spectrum.csv"),
        "`edge inspect`, one bean": partial(wall_s, folder, "inspect", "small.recipe", "small/0000.jpg"),
        "`edge inspect softwood`, one 13 MP JPEG": partial(wall_s, folder, "inspect", "softwood", "large/00.jpg"),
        "`edge run`, to the first verdict": lambda: replayed(folder, "small.recipe", "small/0000.jpg")[0],
    }
    times_s = least(calls.values(), 3)
    print_table(["start-up", "s"], [[name, f"{each:.2f}"] for name, each in zip(calls, times_s, strict=True)])


def imread_s(folder):
    start_s = time.perf_counter()
    for path in pictures_in(folder / "large"):
        cv2.imread(path)
    return time.perf_counter() - start_s


def folder_of_pictures(folder):
    floor_s, rows = imread_s(folder), []
    for name, recipe, pictures in (
        (f"{LARGE} 13 MP JPEGs, `softwood`", "softwood", "large"),
        (f"{LARGE} 13 MP JPEGs, classify", "large.recipe", "large"),
        (f"{SMALL} beans, classify", "small.recipe", "small"),
    ):
        one, two = least([partial(wall_s, folder, "inspect", recipe, pictures, cores=CORES[:n]) for n in (1, 2)], 2)
        against = f"{floor_s / two:.2f}x" if pictures == "large" else ""
        rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x", against])
    print_table(["`edge inspect`", "one core, s", "two, s", "gain", f"two against imread's {floor_s:.2f} s"], rows)


def daemon(folder):
    rows = []
    for name, *call in (
        (f"{LARGE} 13 MP JPEGs, `softwood`", "softwood", "large"),
        (f"{SMALL} beans, classify", "small.recipe", "small"),
        (f"{VIDEO_FRAMES} frames of video, 40 seeds in view, tracked", "seeds.recipe", "seeds.avi"),
    ):
        one, two = least([partial(replayed, folder, *call, cores=CORES[:n]) for n in (1, 2)], 1)[:, 1]
        rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"])
    print_table(["`edge run`, first verdict to last", "one core, s", "two, s", "gain"], rows)


TABLES = {"start": start, "folder": folder_of_pictures, "daemon": daemon}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(sys.argv[1]), Path(scratch))
        for table in sys.argv[2:] or TABLES:
            TABLES[table](Path(scratch))
    print(machine())
