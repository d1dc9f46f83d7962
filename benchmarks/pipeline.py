"""A frame to a verdict, and the command's start, against their targets: `python -m benchmarks.pipeline DATA`."""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import faiss
import numpy as np

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.files import pictures_in
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier


def library_shape_glcm(frame, taught):
    """Each stage as the calls that could do it; each takes the one before's answer."""
    small = cv2.resize(frame, (832, 624), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_BGR2Lab)

    def by_faiss():
        points = lab[..., 1:].reshape(-1, 2).astype(np.float32)
        model = faiss.Kmeans(2, 2, niter=10)
        model.train(points)
        return model.index.search(points, 1)[1].reshape(lab.shape[:2]) == 0

    def by_opencv():
        # Fitted on one pixel in 64, and labelled by the one line that parts two centres.
        points = lab[::8, ::8, 1:].reshape(-1, 2).astype(np.float32)
        stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 20, 0.1)
        first, second = cv2.kmeans(points, 2, None, stop, 1, cv2.KMEANS_PP_CENTERS)[2]
        side = np.r_[0, first - second, 128 - (first @ first - second @ second) / 2]
        return cv2.transform(lab, side[None]) > 128

    mask = by_opencv().view(np.uint8)

    def shape_by_contours():
        outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
        return 4 * math.pi * cv2.moments(outline)["m00"] / cv2.arcLength(outline, True) ** 2

    def shape_by_labels():
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        return cv2.moments((labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()).view(np.uint8), True)

    def texture():
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) * mask
        counts = cv2.calcHist([grey[:, :-1], grey[:, 1:]], [0, 1], None, [8, 8], [0, 256, 0, 256])
        shares, (i, j) = counts / counts.sum(), np.indices((8, 8))
        vector = [0, 0, (shares * (i - j) ** 2).sum(), (shares * i * j).sum(), (shares**2).sum(), 0]
        return ((taught - vector) ** 2).sum(axis=1).argmin()

    return {
        "reduce": [lambda: cv2.resize(frame, (832, 624), interpolation=cv2.INTER_AREA)],
        "L*a*b*": [lambda: cv2.cvtColor(small, cv2.COLOR_BGR2Lab)],
        "k-means": [by_faiss, by_opencv],
        "shape": [shape_by_contours, shape_by_labels],
        "GLCM and neighbour": [texture],
    }


def main(data):
    use_one_core()
    frame, leaves = tiled_frame(data), read_classes(data / "potato-leaves" / "train")[::4]
    paper, default = (
        Inspector(teach_classifier(leaves, method=METHODS[name]).recipe) for name in ("shape-glcm", "default")
    )
    stages = library_shape_glcm(frame, paper.recipe.model.samples.points)
    calls = {(stage, at): call for stage, ways in stages.items() for at, call in enumerate(ways)}
    ms = median_ms({"ours": lambda: paper.inspect(frame), **calls})
    fastest = {stage: min(ms[stage, at] for at in range(len(ways))) for stage, ways in stages.items()}
    print("Libraries, ms:", ", ".join(f"{stage} {taken:.2f}" for stage, taken in fastest.items()))
    rows = [("`shape-glcm`, 13 MP", ms["ours"], sum(fastest.values()) / 6, "a sixth of the libraries' time")]

    beans = read_classes(data / "coffee-beans" / "train")
    start = time.perf_counter()
    sorter = Inspector(teach_classifier(beans).recipe)
    rows.append((f"teaching the default with {len(beans)} beans", 1000 * (time.perf_counter() - start), 20_000, ""))
    parts = [example.picture.read() for example in read_classes(data / "coffee-beans" / "test")[::10]]
    large = cv2.resize(parts[0], frame.shape[1::-1])
    ms = median_ms(
        {
            "parts": lambda: [sorter.inspect(part) for part in parts],
            "large": lambda: sorter.inspect(large),
            "resize": stages["reduce"][0],
        }
    )
    rows.append(("the default, a 400x400 bean", ms["parts"] / len(parts), 2, ""))
    rows.append(("the default, 13 MP", ms["large"], ms["resize"], "`cv2.resize` to a fifth"))

    with tempfile.TemporaryDirectory() as scratch:
        save_recipe(default.recipe, recipe := Path(scratch, "leaves.recipe"))
        picture = pictures_in(data / "potato-leaves" / "test")[0]
        for name, arguments, limit in (("--help", [], 200), ("inspect", [recipe, picture], 1500)):
            command = [Path(sys.executable).with_name("edge"), name, *arguments]
            taken = median_ms(
                {name: lambda command=command: subprocess.run(command, check=True, capture_output=True)}, 5
            )
            rows.append((f"`edge {name}`, from start to exit", taken[name], limit, ""))

    print(machine())
    print_table(
        ["", "ms", "target, ms", ""], [(name, f"{ours:.2f}", f"{limit:.2f}", note) for name, ours, limit, note in rows]
    )
    return any(ours > limit for _, ours, limit, _ in rows)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
