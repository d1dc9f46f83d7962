"""What the speed benchmarks share: one core, interleaved medians, the 13 MP frame and the table."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from edge.arrays import Array
from edge.files import pictures_in

FRAME_WIDTH, FRAME_HEIGHT = 4160, 3120


def use_one_core() -> None:
    """Pin this process to one core, and every library to one thread, whether it is loaded yet or not."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    threadpool_limits(1)
    cv2.setNumThreads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def median_ms(calls: Mapping[str, Callable[[], object]], rounds: int = 15) -> dict[str, float]:
    """Each call's median time. The calls take turns, so that a change of load falls on all of them alike.

    A turn starts with an untimed call, which compiles and fills the caches for ours and the peers equally.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            start = time.perf_counter()
            call()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(taken) for name, taken in times.items()}


def tiled_frame(data: Path) -> Array:
    """A 4160x3120 BGR frame, tiled from the boards in `data`/wood-fullres."""
    paths = pictures_in(data / "wood-fullres")
    tiles = [cv2.imread(paths[number % len(paths)]) for number in range(8)]  # 2800x1024 each
    mosaic = np.vstack([np.hstack(tiles[first : first + 2]) for first in range(0, 8, 2)])
    return np.ascontiguousarray(mosaic[:FRAME_HEIGHT, :FRAME_WIDTH])


def machine() -> str:
    """The processor and its load, to print beside the figures."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith(("model name", "Model"))]
    return f"{names[0] if names else platform.processor()} ({platform.machine()}), load {os.getloadavg()[0]:.1f}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=200, markup=False).print(table)
