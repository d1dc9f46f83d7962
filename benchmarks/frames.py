"""A 13 MP frame to a verdict in each camera format, with and without light: `python -m benchmarks.frames DATA`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.decoding import encode
from edge.demo import marked_boards
from edge.inspection.inspector import Inspector
from edge.learn.dataset import read_classes
from edge.learn.locate import teach_locator
from edge.learn.teach import teach_classifier
from edge.picture import Picture
from edge.vision.blobs import SMALL_SIDE

SIZE = WIDTH, HEIGHT = 4208, 3120
STRIDE = 4224
CROP = (1603, 1061, 1000, 1000)
MOST_WITH_LIGHT = 1.1
# Nearly 1, so that the verdict and the work for it stay the same. The kernel's time does not depend on the values.
LIGHT = np.random.default_rng(0).uniform(1, 1.001, (24, 32, 3)).astype(np.float32)


def formats(bgr):
    """For each format, what wraps the frame anew."""
    i420 = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    luma, chroma = i420[:HEIGHT], i420[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)
    padded = np.zeros((len(i420), STRIDE), np.uint8)
    padded[:HEIGHT, :WIDTH], padded[HEIGHT:].reshape(2, HEIGHT // 2, -1)[..., : WIDTH // 2] = luma, chroma
    yuyv = np.dstack([luma, np.dstack(chroma).repeat(2, axis=0).reshape(HEIGHT, WIDTH)]).reshape(HEIGHT, -1)
    return {
        "BGR": partial(Picture.from_bgr, bgr),
        "YUV420": partial(Picture.from_yuv420, padded, SIZE, full_range=False),
        "YUYV": partial(Picture.from_yuyv, yuyv, SIZE, full_range=False),
        "MJPEG": partial(Picture.from_jpeg, encode(bgr, "jpeg")),
    }


def verdict(inspector, picture):
    if (judged := inspector.inspect_part(picture)).outcome == "error":
        raise SystemExit(judged.reason)


def tracked(inspector, picture):
    """The reads of a tracked part: the whole frame small, then a crop at full size, which is judged."""
    picture.read(picture.shrink_to(SMALL_SIDE))
    verdict(inspector, Picture.from_bgr(picture.read(1, CROP)))


def run(job, wrap, light):
    picture = wrap()
    picture.light = light
    job(picture)


def frames(data):
    """Print the table, and tell whether the targets are met."""
    beans = read_classes(data / "coffee-beans" / "train")[::4]
    sorter = Inspector(teach_classifier(beans).recipe)
    taught_on = SimulatedBelt(SimConfig(seed=1, defective_share=0.8))
    locator = Inspector(teach_locator(marked_boards(taught_on, range(24))).recipe)
    board = SimulatedBelt(SimConfig(seed=2, defective_share=1, width_px=WIDTH, height_px=HEIGHT)).board(0).picture
    bean = formats(cv2.resize(beans[0].picture.read(), SIZE))
    jobs = {
        "classify": (partial(verdict, sorter), bean),
        "locate": (partial(verdict, locator), formats(board.read())),
        "small read, then classify a 1000x1000 crop": (partial(tracked, sorter), bean),
    }
    rows, met = [], True
    for name, (job, wraps) in jobs.items():
        lights = {"plain": None, "lit": LIGHT}
        ms = median_ms({(kind, lit): partial(run, job, wraps[kind], lights[lit]) for kind in wraps for lit in lights})
        growth = {kind: ms[kind, "lit"] / ms[kind, "plain"] for kind in wraps}
        rows.append([name, *(f"{ms[kind, 'plain']:.1f} ({growth[kind] - 1:+.0%})" for kind in wraps)])
        met &= ms["YUV420", "plain"] <= ms["BGR", "plain"] and max(growth.values()) <= MOST_WITH_LIGHT
    print_table(["ms (with light gains)", *bean], rows)
    return met


def files(data):
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "boards.jpg")).write_bytes(encode(tiled_frame(data), "jpeg"))
        calls = {f"read at 1/{n}": lambda n=n: Picture.from_file(path).read(n) for n in (1, 4, 5, 8)}
        ms = median_ms({"cv2.imread": partial(cv2.imread, str(path)), **calls}, 5)
    rows = [[name, f"{taken:.1f}", f"{ms['cv2.imread'] / taken:.2f}x"] for name, taken in ms.items()]
    print_table(["a 13 MP JPEG of boards, quality 95", "ms", "speed"], rows)


if __name__ == "__main__":
    use_one_core()
    targets_met = frames(Path(sys.argv[1]))
    files(Path(sys.argv[1]))
    print(machine())
    sys.exit(not targets_met)
