"""Work on every core, in order and in bounded memory."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_WORKERS = 8  # each may hold a decoded frame
_LEAST_TO_FORK = 16  # items; fewer do not pay for it
_MOST_IN_A_RUN = 16  # items that a process is given at once
_RUNS_EACH = 32  # at least, so that the processes end together
_inherited: Callable[[range], list[Any]]  # in a forked process, its work


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, never more than a few items ahead of the reader."""
    threads = min(usable_cores(), _MOST_WORKERS)
    yield from _in_order(ThreadPoolExecutor(threads), work, items, 4 * threads)


def in_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`in_parallel` without the GIL, on forked copies of this process where forking is safe. Results are pickled.

    The caller must have stopped OpenCV's own threads. Raises ChildProcessError if a copy is killed.
    """
    workers = min(usable_cores(), _MOST_WORKERS)
    if workers == 1 or len(items) < _LEAST_TO_FORK or sys.platform != "linux" or threading.active_count() > 1:
        yield from in_parallel(work, items)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    yield work(items[0])  # here, so that what it loads or compiles is shared
    length = max(1, min(_MOST_IN_A_RUN, len(items) // (_RUNS_EACH * workers)))
    runs = (range(len(items))[first : first + length] for first in range(1, len(items), length))
    pool = ProcessPoolExecutor(workers, get_context("fork"), _inherit, (lambda run: [work(items[at]) for at in run],))
    try:
        for results in _in_order(pool, _work_on, runs, 4 * workers):
            yield from results
    except BrokenExecutor as error:
        raise ChildProcessError("a worker was killed") from error


def _in_order(pool: Executor, work: Callable[[T], R], items: Iterable[T], most_ahead: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > most_ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(work: Callable[[range], list[Any]]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    global _inherited
    _inherited = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and is the parent's to answer
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work_on(run: range) -> list[Any]:
    return _inherited(run)
