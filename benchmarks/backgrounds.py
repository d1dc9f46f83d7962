"""How far the background alone gives the label away: `python -m benchmarks.backgrounds DATA`."""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from benchmarks.timing import print_table
from edge.learn.dataset import read_classes

CORNER_PX = 8


def corners(folder):
    """The mean colour of each picture's four corners, and the labels."""
    ends, colours, labels = (slice(CORNER_PX), slice(-CORNER_PX, None)), [], []
    for picture, label in read_classes(folder):
        bgr = picture.read()
        colours.append(np.ravel([bgr[rows, columns].mean(axis=(0, 1)) for rows in ends for columns in ends]))
        labels.append(label)
        picture.release()
    return colours, labels


def scored(folder):
    forest, (colours, labels) = RandomForestClassifier(random_state=0), corners(folder / "test")
    return balanced_accuracy_score(labels, forest.fit(*corners(folder / "train")).predict(colours))


if __name__ == "__main__":
    rows = [[name, f"{scored(Path(sys.argv[1], name)):.0%}"] for name in ("potato-leaves", "coffee-beans")]
    print_table(["a random forest on the corners' colour", "balanced accuracy"], rows)
