"""The papers' methods against the same methods from libraries: `python -m benchmarks.methods DATA [METHOD...]`.

Ours is timed from pixels to the verdict, with its checks for blank and strange pictures. A peer stops at the label.
`--accuracy` in the place of the methods prints only the potato leaves' features beside the paper's.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.bench import feature_peers as peers
from edge.bench.method_peers import ON_WHITE, fastest_peer, timed_method
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS
from edge.kernels.colour_counts import colour_counts
from edge.kernels.distances import euclidean
from edge.kernels.gabor import gabor_magnitudes
from edge.kernels.relight import relit
from edge.learn.dataset import read_classes
from edge.learn.table import tabulate
from edge.learn.teach import teach_classifier
from edge.picture import Picture

TARGET = 3
TAUGHT = 240  # as in the acorn paper, the largest training set of the four
POTATO_MEANS = {"early_blight": (0.648, 0.921, 0.288, 0.863), "late_blight": (0.425, 0.902, 0.374, 0.891)}


def speed_rows(name, examples, pictures):
    method = timed_method(name)
    inspector = Inspector(teach_classifier(examples, ["all"], method).recipe)
    model = inspector.recipe.model
    rows = tabulate(examples, method, groups=np.arange(len(examples))).rows
    for size, bgr in pictures.items():
        ours = model.method.describe(model.method.view(*model.method.read(Picture.from_bgr(bgr))))
        peer_name, vector, peer = fastest_peer(name, model.method, rows, bgr)
        times = median_ms({"ours": partial(inspector.inspect, bgr), "peer": peer})
        ratio, apart = times["peer"] / times["ours"], np.linalg.norm(vector - ours) / np.linalg.norm(ours)
        verdict = f"{ratio:.2f}x{'' if ratio >= TARGET else ', missed'}"
        yield (
            name,
            size,
            f"{times['ours']:.2f}",
            f"{times['peer']:.2f}",
            verdict,
            peer_name,
            f"{apart:.1%}",
        )


def kernel_rows(bgr):
    """The kernels that these methods added, each against the library calls for the same numbers."""
    grey, templates = peers.grey_of(bgr), np.random.default_rng(0).random((TAUGHT, 1024), np.float32)
    mask, light = peers.darker_half(grey), np.full(bgr.shape[1], 0.9)
    plane, lengths = np.full_like(grey, 216), (templates**2).sum(axis=1)
    races = {
        "gabor_magnitudes": (
            lambda: gabor_magnitudes(grey, 3, 6, peers.WAVELENGTH, peers.SIGMA),
            *(partial(peers.gabor_maps, way, bgr) for way in peers.GABOR_WAYS.values()),
        ),
        "colour_counts": (lambda: colour_counts(bgr, mask), lambda: peers.colour_counts(bgr, mask)),
        "relit": (
            lambda: relit(bgr, light, light, 0.4, np.ones(3)),
            lambda: peers.relit(peers.ycrcb(bgr), plane, (1, 1)),
        ),
        "euclidean": (
            lambda: euclidean(templates[:1], templates),
            lambda: cdist(templates[:1], templates),
            lambda: np.sqrt(np.maximum(lengths - 2 * (templates @ templates[0]) + templates[0] @ templates[0], 0)),
        ),
    }
    for name, calls in races.items():
        ours, *others = median_ms(dict(enumerate(calls))).values()
        yield name, f"{ours:.3f}", ", ".join(f"{other:.3f}" for other in others), f"{min(others) / ours:.1f}x"


def potato_rows(examples):
    method = METHODS["shape-glcm"]
    for label, claimed in POTATO_MEANS.items():
        leaves = [method.read(example.picture) for example in examples if example.label == label]
        means = np.mean([method.describe(method.view(*leaf))[2:] for leaf in leaves], axis=0)
        yield label, len(leaves), *(f"{ours:.3f} ({paper:.3f})" for ours, paper in zip(means, claimed, strict=True))


def main(data, names):
    use_one_core()
    leaves = read_classes(data / "potato-leaves" / "train")
    print_table(
        ["ours (the paper's)", "leaves", "contrast", "correlation", "energy", "homogeneity"], list(potato_rows(leaves))
    )
    if names == ["--accuracy"]:
        return False
    examples = [leaves[index] for index in np.linspace(0, len(leaves) - 1, TAUGHT).astype(int)]
    pictures = {"400x400": cv2.resize(leaves[1].picture.read(), (400, 400)), "13 MP": tiled_frame(data)}
    bean = read_classes(data / "coffee-beans" / "train")[0].picture.read()
    beans = {size: cv2.resize(bean, bgr.shape[1::-1]) for size, bgr in pictures.items()}
    rows = [row for name in names for row in speed_rows(name, examples, beans if name in ON_WHITE else pictures)]
    print_table(["method", "picture", "ours, ms", "peer, ms", "ratio", "fastest peer", "features apart"], rows)
    print_table(["kernel, 400x400", "ours, ms", "peers, ms", "ratio"], list(kernel_rows(pictures["400x400"])))
    print(machine())
    return any("missed" in row[4] for row in rows)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or [name for name in METHODS if name != "default"]))
