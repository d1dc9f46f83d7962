"""What the speed benchmarks share: one core, interleaved medians, the 13 MP frame and the table."""

import os
import platform
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from edge.arrays import Array
from edge.bench.frames import SIZES
from edge.bench.machine import processor
from edge.bench.tables import markdown
from edge.bench.timing import median_ms as median_ms
from edge.bench.timing import use_one_core as use_one_core
from edge.files import pictures_in
from edge.learn.summary import TextTable

FRAME_WIDTH, FRAME_HEIGHT = SIZES["13 MP"]


def tiled_frame(data: Path) -> Array:
    """A 4160x3120 BGR frame, tiled from the boards in `data`/wood-fullres."""
    paths = pictures_in(data / "wood-fullres")
    tiles = [cv2.imread(paths[number % len(paths)]) for number in range(8)]  # 2800x1024 each
    mosaic = np.vstack([np.hstack(tiles[first : first + 2]) for first in range(0, 8, 2)])
    return np.ascontiguousarray(mosaic[:FRAME_HEIGHT, :FRAME_WIDTH])


def machine() -> str:
    """The processor and its load, to print beside the figures."""
    return f"{processor()} ({platform.machine()}), load {os.getloadavg()[0]:.1f}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    print(markdown(TextTable(header, rows)), flush=True)
