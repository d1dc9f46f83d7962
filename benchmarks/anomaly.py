"""How well and how fast `anomaly` works: python -m benchmarks.anomaly DATA [--split train]"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.files import pictures_in
from edge.inspection.inspector import Inspector
from edge.learn.anomaly import teach_anomaly
from edge.picture import Picture
from edge.vision.cells import cell_features

TAUGHT = 50
MOST_JUDGED = 400  # of each kind


class Parts(NamedTuple):
    good: list[Picture]
    bad: list[Picture]


def boards(folder: Path) -> Parts:
    parts = Parts([], [])
    for path in pictures_in(folder / "images"):
        mask = cv2.imread(str(folder / "masks" / f"{Path(path).stem}.png"), cv2.IMREAD_GRAYSCALE)
        (parts.bad if np.any(mask) else parts.good).append(Picture.from_file(path))
    return parts


def classes(folder: Path) -> Parts:
    parts = Parts([], [])
    for path in pictures_in(folder):
        (parts.good if Path(path).parent.name in ("good", "healthy") else parts.bad).append(Picture.from_file(path))
    return parts


def simulated(seed: int) -> Parts:
    belt, parts = SimulatedBelt(SimConfig(seed=seed)), Parts([], [])
    for board in map(belt.board, range(200)):
        (parts.bad if board.defects else parts.good).append(board.picture)
    return parts


def shuffled(pictures: Sequence[Picture], seed: int) -> list[Picture]:
    return [pictures[index] for index in np.random.default_rng(seed).permutation(len(pictures))]


def figures(inspector: Inspector, parts: Parts, exposure: float) -> tuple[float, float, float]:
    """AUROC, and the shares of good parts passed and of bad parts caught."""
    verdicts = []
    for picture in parts.good + parts.bad:
        verdicts.append(inspector.inspect(cv2.convertScaleAbs(picture.read(), alpha=exposure)))
        picture.release()
    bad = np.arange(len(verdicts)) >= len(parts.good)
    passed = np.array([verdict.outcome == "pass" for verdict in verdicts])
    return roc_auc_score(bad, [verdict.score for verdict in verdicts]), passed[~bad].mean(), 1 - passed[bad].mean()


def accuracy_rows(name: str, train: Parts, test: Parts | None, draws: int) -> Iterator[list[str]]:
    """Without `test`, the parts of `train` that were not taught are judged."""
    results: dict[str, list[tuple[float, ...]]] = {}
    for draw in range(draws):
        good, bad = shuffled(train.good, draw), shuffled(train.bad, draw)
        judged = test or Parts(good[TAUGHT:][:MOST_JUDGED], bad[:MOST_JUDGED])
        lessons = {"": good[:TAUGHT]}
        if name == "wood-boards":
            lessons |= {", 20 taught": good[:20], ", 2 of 50 bad": good[: TAUGHT - 2] + bad[-2:]}
        for lesson, pictures in lessons.items():
            start = time.perf_counter()
            inspector = Inspector(teach_anomaly(pictures).recipe)
            seconds = time.perf_counter() - start
            for exposure in (1,) if lesson or draw else (1, 0.75, 1.25):
                case = lesson if exposure == 1 else f", exposure x{exposure}"
                results.setdefault(case, []).append((*figures(inspector, judged, exposure), seconds))
    for case, runs in results.items():
        auroc, passed, caught, seconds = np.mean(runs, axis=0)
        each = " ".join(f"{run[0]:.3f}" for run in runs)
        yield [name + case, f"{auroc:.3f}", each, f"{passed:.2f}", f"{caught:.2f}", f"{seconds:.1f}"]


def speed_rows(data: Path) -> list[list[str]]:
    frame = tiled_frame(data)
    small = cv2.resize(frame, (832, 624), interpolation=cv2.INTER_AREA)
    rolled = [Picture.from_bgr(np.roll(small, (31 * step, 37 * step), (0, 1))) for step in range(10)]
    inspector = Inspector(teach_anomaly(rolled).recipe)
    framing = inspector.recipe.model.framing
    times = median_ms(
        {
            "`cv2.resize` to 832x624": lambda: cv2.resize(frame, (832, 624), interpolation=cv2.INTER_AREA),
            "framing and cell features": lambda: cell_features(framing.frame(Picture.from_bgr(frame))),
            "the whole verdict": lambda: inspector.inspect(frame),
        }
    )
    return [[name, f"{ms:.1f}", f"{ms / next(iter(times.values())):.2f}"] for name, ms in times.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="test", help="train, to choose settings")
    parser.add_argument("--draws", type=int, default=3, help="0 measures the speed alone")
    options = parser.parse_args()
    use_one_core()
    print(machine())
    reporting, rows = options.split == "test", []
    for name, read in (("wood-boards", boards), ("potato-leaves", classes), ("coffee-beans", classes)):
        test = read(options.data / name / "test") if reporting else None
        rows += accuracy_rows(name, read(options.data / name / "train"), test, options.draws)
    rows += accuracy_rows("simulated", simulated(0), simulated(1) if reporting else None, min(options.draws, 1))
    print_table(("parts", "AUROC", "each draw", "good passed", "bad caught", "teaching, s"), rows)
    print_table(("13 MP frame", "ms", "times the resize"), speed_rows(options.data))


if __name__ == "__main__":
    main()
