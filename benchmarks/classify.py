"""The default classifier's accuracy, robustness and doubt on real pictures: `python -m benchmarks.classify DATA`."""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from edge.inspection.inspector import Inspector
from edge.learn.dataset import Example, read_classes
from edge.learn.teach import teach_classifier
from edge.learn.variations import exposed, on_belt, turned
from edge.parallel import in_parallel
from edge.picture import Picture

PASSING = {"wood-defects": ["live_knot"], "potato-leaves": ["healthy"], "coffee-beans": [], "steel": []}
ON_A_BELT = ("potato-leaves", "coffee-beans")
SHOTS, DRAWS = 11, 10


def loaded(folder):
    return [Example(Picture.from_bgr(each.picture.read()), each.label) for each in read_classes(folder)]


def taught(examples, passing=()):
    return Inspector(teach_classifier(examples, passing).recipe)


def verdicts(inspector, pixels):
    return list(in_parallel(inspector.inspect, pixels))


def pixels_of(examples):
    return [example.picture.read() for example in examples]


def accuracy(judged, examples):
    truths = np.array([example.label for example in examples])
    right = truths == [verdict.label for verdict in judged]
    return 100 * np.mean([right[truths == name].mean() for name in set(truths)])


def share(judged, outcome):
    return 100 * np.mean([verdict.outcome == outcome for verdict in judged])


def few(examples, seed):
    rng, labels = np.random.default_rng(seed), np.array([example.label for example in examples])
    return [
        examples[at] for name in np.unique(labels) for at in rng.choice(np.flatnonzero(labels == name), SHOTS, False)
    ]


def grab_cut(bgr):
    """A mask that owes nothing to our own segmenter."""
    marks = np.zeros((128, 128), np.uint8)
    small = cv2.resize(bgr, marks.shape, interpolation=cv2.INTER_AREA)
    cv2.grabCut(small, marks, (2, 2, 124, 124), None, None, 3, cv2.GC_INIT_WITH_RECT)
    return (cv2.resize((marks & 1) * np.uint8(255), bgr.shape[1::-1]) > 127).view(np.uint8)


def changes(name, pixels):
    rng = np.random.default_rng(0)
    yield "turned by any angle", [turned(bgr, rng.uniform(0, 360)) for bgr in pixels]
    yield "exposure -25%", [exposed(bgr, 0.75) for bgr in pixels]
    yield "exposure +25%", [exposed(bgr, 1.25) for bgr in pixels]
    if name in ON_A_BELT:
        cut = list(zip(pixels, in_parallel(grab_cut, pixels), strict=True))
        for belt, colour in {"black": (15, 15, 15), "grey": (128, 128, 128), "blue": (170, 90, 30)}.items():
            yield f"on a {belt} belt", [on_belt(bgr, mask, colour) for bgr, mask in cut]
        corners = rng.permutation([np.median(bgr[:12, :12], axis=(0, 1)) for bgr in pixels])
        yield "on another picture's belt", [on_belt(*pair, colour) for pair, colour in zip(cut, corners, strict=True)]


def empty_belts(pixels):
    """Each picture's corner, mirrored out to its full size."""
    corners = [(bgr[:24, :24], bgr.shape) for bgr in pixels]
    return [np.pad(corner, ((0, shape[0] - 24), (0, shape[1] - 24), (0, 0)), "symmetric") for corner, shape in corners]


def main(data):
    tests = {name: loaded(data / name / "test") for name in PASSING}
    table = {}
    for name, passing in PASSING.items():
        train, test, pixels = loaded(data / name / "train"), tests[name], pixels_of(tests[name])
        inspector = taught(train, passing)
        judged = verdicts(inspector, pixels)
        drawn = [verdicts(taught(few(train, seed), passing), pixels) for seed in range(DRAWS)]
        others = [bgr for other, examples in tests.items() if other != name for bgr in pixels_of(examples[::4])]
        right = np.mean([verdict.label == example.label for verdict, example in zip(judged, test, strict=True)])
        figures = {
            "balanced accuracy": accuracy(judged, test),
            f"taught with {SHOTS} a class": np.mean([accuracy(each, test) for each in drawn]),
            **{change: accuracy(verdicts(inspector, changed), test) for change, changed in changes(name, pixels)},
            "mean confidence less accuracy": 100 * (np.mean([verdict.confidence for verdict in judged]) - right),
            "unsure: ordinary parts": share(judged, "unsure"),
            f"unsure: ordinary parts, {SHOTS} a class": np.mean([share(each, "unsure") for each in drawn]),
            "unsure: other products": share(verdicts(inspector, others), "unsure"),
        }
        if name in ON_A_BELT:
            figures["unsure: empty belts"] = share(verdicts(inspector, empty_belts(pixels)), "unsure")
        if name == "potato-leaves":
            for blight in ("early_blight", "late_blight"):
                without = taught([example for example in train if example.label != blight], passing)
                untaught = pixels_of([example for example in test if example.label == blight])
                figures[f"passed: {blight}, never taught"] = share(verdicts(without, untaught), "pass")
        for row, figure in figures.items():
            table.setdefault(row, {})[name] = f"{figure:.1f}"
    print_table(["%", *PASSING], [[row, *(cells.get(name, "") for name in PASSING)] for row, cells in table.items()])

    lamps = {lamp: loaded(data / "wood-grain" / lamp) for lamp in ("dim", "bright")}
    for first, second in (("dim", "bright"), ("bright", "dim")):
        judged = verdicts(taught(lamps[first]), pixels_of(lamps[second]))
        figures = f"{accuracy(judged, lamps[second]):.1f}% right, {share(judged, 'unsure'):.1f}% unsure"
        print(f"wood-grain, taught {first} and tested {second}: {figures}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
