"""The task locate and the starter recipe against their targets: `python -m benchmarks.locate DATA`."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.softwood import SQUARE
from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, median_ms, print_table, use_one_core
from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.demo import marked_boards
from edge.inspection.inspector import Inspector, load_recipe
from edge.learn.annotations import read_marked
from edge.learn.boards import Board, TrueDefect, evaluate_boards, read_boards
from edge.learn.locate import teach_locator
from edge.learn.marked import MarkedSet
from edge.learn.pairing import pair_boxes
from edge.learn.variations import exposed
from edge.picture import Picture

FEW, DRAWS = 60, 3


def figures(inspector, boards):
    scored = evaluate_boards(inspector, boards)
    return [scored.f1, scored.named_f1, scored.clear_passed, scored.defective_caught, scored.frames.unsure.share]


def changed(boards, gain=1, across=1, down=1, transposed=False):
    def change(board):
        bgr = cv2.resize(exposed(board.picture.read(), gain), None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
        boxes = [np.rint(np.multiply(each.box, (across, down) * 2)).astype(int) for each in board.defects]
        order = [1, 0, 3, 2] if transposed else [0, 1, 2, 3]
        defects = [
            TrueDefect(each.label, tuple(box[order].tolist())) for each, box in zip(board.defects, boxes, strict=True)
        ]
        return Board(Picture.from_bgr(cv2.transpose(bgr) if transposed else bgr), defects)

    return list(map(change, boards))


def real_boards(data):
    root = data / "wood-boards"
    test, cast = (read_boards(root / name, "locate", lambda note: None) for name in ("test", "test-colour-cast"))
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "edge",
            "train",
            root / "train",
            "-o",
            recipe := Path(scratch, "boards.recipe"),
        ]
        usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)[2]
        print(f"edge train, all frames: {time.perf_counter() - start:.0f} s, {usage.ru_maxrss >> 10} MB")
        full = load_recipe(recipe)

    marked, few, seconds = read_marked(root / "train"), [], []
    for seed in range(DRAWS):
        frames = [marked.frames[at] for at in np.random.default_rng(seed).choice(len(marked.frames), FEW, False)]
        start = time.perf_counter()
        inspector = Inspector(teach_locator(MarkedSet(marked.classes, frames)).recipe)
        seconds.append(time.perf_counter() - start)
        few.append(figures(inspector, test))
    print(f"teaching with {FEW} frames: {np.median(seconds):.0f} s")

    starter = load_recipe("softwood")
    rows = {
        "taught with all frames": figures(full, test),
        "the same, exposure -25%": figures(full, changed(test, gain=0.75)),
        "the same, exposure +25%": figures(full, changed(test, gain=1.25)),
        "the same, on `test-colour-cast`": figures(full, cast),
        f"taught with {FEW} frames, mean of {DRAWS} draws": np.mean(few, axis=0),
        "`softwood`": figures(starter, test),
        "`softwood`, on `test-colour-cast`": figures(starter, cast),
        "`softwood`, square pixels": figures(starter, changed(test, down=SQUARE)),
        "`softwood`, square pixels, 1.5x the size, grain across": figures(
            starter, changed(test, 1, 1.5, 1.5 * SQUARE, True)
        ),
    }
    header = ["", "F1", "named F1", "clear passed", "defective caught", "unsure"]
    print_table(header, [[name, *(f"{value:.3f}" for value in row)] for name, row in rows.items()])


def simulated_boards():
    large = partial(SimConfig, width_px=FRAME_WIDTH, height_px=FRAME_HEIGHT, defective_share=0.8)
    usual, fine = (
        Inspector(teach_locator(marked_boards(SimulatedBelt(config), range(36))).recipe)
        for config in (SimConfig(seed=1, defective_share=0.8), large(seed=1))
    )
    line, thin, sorted_rightly = SimulatedBelt(large(seed=2)), [], []
    for board in map(line.board, range(200)):
        verdict = fine.inspect_part(board.picture)
        sorted_rightly.append((verdict.outcome == "pass") == (not board.defects))
        for defect in board.defects:
            if defect.label == "crack" and defect.area_mm2 / defect.length_mm < 3.5 * line.mm_per_pixel:
                thin.append(bool(pair_boxes([each.box for each in verdict.defects], [defect.box])))
    print(f"13 MP boards sorted rightly: {sum(sorted_rightly)} of {len(sorted_rightly)}")
    print(f"their cracks under 3.5 px wide that were found: {sum(thin)} of {len(thin)}")

    frame = next(board for board in map(line.board, range(99)) if len(board.defects) == 2).picture.read()
    sizes = {
        inspector: "x".join(f"{side:.0f}" for side in inspector.recipe.model.framing.size)
        for inspector in (usual, fine)
    }
    calls = {f"working at {size}": partial(inspector.inspect, frame) for inspector, size in sizes.items()}
    ms = median_ms({"cv2.resize": partial(cv2.resize, frame, (832, 624), interpolation=cv2.INTER_AREA), **calls})
    rows = [[name, f"{taken:.1f}", f"{taken / ms['cv2.resize']:.2f}x"] for name, taken in ms.items()]
    print_table(["13 MP to a verdict", "ms", "against cv2.resize"], rows)


if __name__ == "__main__":
    use_one_core()
    real_boards(Path(sys.argv[1]))
    simulated_boards()
    print(machine())
