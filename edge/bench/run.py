"""One run: prepare on every core, time in a fresh process, then time the command's start."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import msgspec

from edge.bench.cases import NAMES, PAPERS, PICTURE_TASKS, recipe_in, timed_frame
from edge.bench.children import lines_of, require_throttling
from edge.bench.frames import SIZES
from edge.bench.machine import heat_of, this_machine
from edge.bench.results import Result, Row, Start, Throttle
from edge.bench.stages import FLOOR
from edge.bench.timing import Effort, in_turns
from edge.bench.worker import Order
from edge.decoding import encode
from edge.doctor.thermal import read_thermal
from edge.errors import WrongCallError
from edge.learn.progress import Progress, counted, silent
from edge.parallel import usable_cores

SECONDS, QUICK_SECONDS = 0.15, 0.01
# The kernel's own figure for a child starts at its parent's peak, so the child reads its own.
_COMMAND = """
import atexit, pathlib, edge.cli
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: status.exists() and print(status.read_text()))
edge.cli.main()
"""


def run_bench(
    only: Sequence[str] = (),
    seconds: float | None = None,
    throttle: Throttle | None = None,
    *,
    quick: bool = False,
    progress: Progress = silent,
) -> Result:
    """`quick` takes the smallest frame alone, and few samples."""
    if unknown := [name for name in only if name not in NAMES]:
        raise WrongCallError(f"--only names {unknown[0]!r}, which is not timed; choose from {', '.join(NAMES)}")
    if throttle:
        require_throttling()
    names = [name for name in NAMES if name in (FLOOR, *(only or NAMES))]
    sizes = list(SIZES)[: 1 if quick else None]
    machine, heat = this_machine(), heat_of(read_thermal())
    first_s, first_cpu_s = time.perf_counter(), _cpu_s()
    with tempfile.TemporaryDirectory(prefix="edge-bench-") as folder:
        _prepare(Order(folder, names, sizes), progress)
        preparing_s, preparing_cpu_s = time.perf_counter() - first_s, _cpu_s() - first_cpu_s
        order = Order(folder, names, sizes, seconds or (QUICK_SECONDS if quick else SECONDS))
        lines = counted(_worked(order, throttle), len(order.cases()), "Timing", progress)
        rows = [msgspec.json.decode(line, type=Row) for line in lines]
        commands = _commands(Path(folder), names, sizes[-1])
        timed = (_start(name, arguments, throttle) for name, arguments in commands.items())
        starts = list(counted(timed, len(commands), "Timing the start", progress))
    return Result(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        machine=machine,
        throttle=throttle,
        quick=quick,
        preparing_s=preparing_s,
        preparing_cpu_s=preparing_cpu_s,
        total_s=time.perf_counter() - first_s,
        total_cpu_s=_cpu_s() - first_cpu_s,
        heat_before=heat,
        rows=sorted(rows, key=lambda row: NAMES.index(row.name)),
        starts=starts,
    )


def _cpu_s() -> float:
    return sum(os.times()[:4])


def _worked(order: Order, throttle: Throttle | None = None) -> Iterator[bytes]:
    return lines_of(["-m", "edge.bench.worker", msgspec.json.encode(order).decode()], throttle)


def _prepare(order: Order, progress: Progress) -> None:
    """numba compiles on one core in a process, so two processes take halves that share few kernels."""
    first = [name for name in order.names if name in (*PAPERS, "kmeans", "glcm", "region", "colours", "gabor-filters")]
    halves = (first, [name for name in order.names if name not in first])
    stage, done = "Teaching and compiling", count(1)

    def prepare(names: list[str]) -> None:
        for _ in _worked(Order(order.folder, names, order.sizes)) if names else ():
            progress(stage, next(done), len(order.cases()))

    progress(stage, 0, len(order.cases()))
    with ThreadPoolExecutor(min(usable_cores(), len(halves))) as pool:
        list(pool.map(prepare, halves))


def _commands(folder: Path, names: Sequence[str], size: str) -> dict[str, list[str]]:
    (picture := folder / "board.jpg").write_bytes(encode(timed_frame(size), "jpeg"))
    return {"edge --help": ["--help"]} | {
        f"edge inspect, {task}, a {size} JPEG": ["inspect", str(recipe_in(folder, task)), str(picture)]
        for task in PICTURE_TASKS
        if task in names
    }


def _start(name: str, arguments: Sequence[str], throttle: Throttle | None) -> Start:
    peaks_mb: list[float] = []

    def run() -> None:
        lines = lines_of(["-c", _COMMAND, *arguments], throttle)
        peaks_mb.extend(int(line.split()[1]) / 1024 for line in lines if line.startswith(b"VmHWM:"))

    first_cpu_s = _cpu_s()
    (timing,) = in_turns([(run, Effort(0))])
    timing.cpu_ms = 1000 * (_cpu_s() - first_cpu_s) / timing.samples
    return Start(name, timing, max(peaks_mb, default=None))
