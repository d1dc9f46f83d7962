"""Timing calls fairly on a machine that does other things too."""

import math
import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import NamedTuple, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from edge.bench.results import Timing

K = TypeVar("K")
Call = Callable[[], object]
Calls = dict[str, Call]
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TURNS = 3


class Effort(NamedTuple):
    """How long to go on timing one call: for `seconds`, and then up to `patience_s` until there are `samples`."""

    seconds: float
    samples: int = 0
    patience_s: float = 0

    def part(self, turns: int, threads: int = 1) -> "Effort":
        return Effort(self.seconds / turns, math.ceil(self.samples / turns / threads), self.patience_s / turns)


class _Samples(NamedTuple):
    ms: list[float]
    cpu_ms: float


def use_one_core() -> None:
    """Pin this thread and those that it starts to one core, and every library to one thread, loaded yet or not."""
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    threadpool_limits(1)
    cv2.setNumThreads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def median_ms(calls: Mapping[K, Call], rounds: int = 15) -> dict[K, float]:
    """Each call's median time. The calls take turns, so that a change of load falls on all of them alike.

    A turn starts with an untimed call, which compiles and fills the caches for ours and the peers equally.
    """
    times: dict[K, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            times[name] += _sampled(call, Effort(0)).ms
    return {name: statistics.median(taken) for name, taken in times.items()}


def in_turns(calls: Sequence[tuple[Call, Effort]]) -> list[Timing]:
    """On this thread, in three turns each. Every call must have run before."""
    turns = [[_sampled(call, effort.part(_TURNS)) for call, effort in calls] for _ in range(_TURNS)]
    return [_timing(each, threads=1) for each in zip(*turns, strict=True)]


def side_by_side(call: Call, effort: Effort, cores: Sequence[int]) -> Timing:
    """A thread on each core, each making whole calls, as a station's workers do."""
    start = Barrier(len(cores))

    def work(core: int) -> _Samples:
        start.wait()
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {core})
        return _sampled(call, effort.part(1, len(cores)))

    with ThreadPoolExecutor(len(cores)) as pool:
        return _timing(list(pool.map(work, cores)), threads=len(cores))


def percentile_99(values: Sequence[float]) -> float:
    """By nearest rank: of fewer than 100 values, the largest."""
    return sorted(values)[(99 * len(values) + 99) // 100 - 1]


def _sampled(call: Call, effort: Effort) -> _Samples:
    ms, first_cpu_s, first_s = [], time.thread_time(), time.perf_counter()
    while True:
        start_s = time.perf_counter()
        call()
        end_s = time.perf_counter()
        ms.append(1000 * (end_s - start_s))
        spent_s = end_s - first_s
        if spent_s >= effort.seconds and (len(ms) >= effort.samples or spent_s >= effort.patience_s):
            return _Samples(ms, 1000 * (time.thread_time() - first_cpu_s))


def _timing(parts: Sequence[_Samples], threads: int) -> Timing:
    ms = [each for part in parts for each in part.ms]
    return Timing(
        median_ms=statistics.median(ms),
        p99_ms=percentile_99(ms),
        mean_ms=statistics.fmean(ms),
        cpu_ms=sum(part.cpu_ms for part in parts) / len(ms),
        samples=len(ms),
        threads=threads,
    )
