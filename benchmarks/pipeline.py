"""A frame to a verdict, and the command's start, against their targets: `python -m benchmarks.pipeline DATA`."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import faiss
import numpy as np

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.bench import feature_peers as peers
from edge.files import pictures_in
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier


def library_shape_glcm(frame, taught):
    """Each stage as the calls that could do it; each takes the one before's answer."""
    small = peers.reduced(frame)
    lab = peers.lab_of(small)
    mask = peers.darker_cluster(lab)

    def by_faiss():
        points = lab[..., 1:].reshape(-1, 2).astype(np.float32)
        model = faiss.Kmeans(2, 2, niter=10)
        model.train(points)
        return model.index.search(points, 1)[1].reshape(lab.shape[:2]) == 0

    def texture():
        vector = [0, 0, *peers.masked_texture(peers.grey_of(small), mask)]
        return ((taught - vector) ** 2).sum(axis=1).argmin()

    return {
        "reduce": [partial(peers.reduced, frame)],
        "L*a*b*": [partial(peers.lab_of, small)],
        "k-means": [by_faiss, partial(peers.darker_cluster, lab)],
        "shape": [partial(way, mask) for way in peers.SHAPE_WAYS.values()],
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
    rows = [("`shape-glcm`, 13 MP", ms["ours"], sum(fastest.values()) / 8, "an eighth of the libraries' time")]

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
