"""How long jobs tell how far they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from edge.parallel import in_parallel

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]  # the stage, the steps done, the steps in all


def silent(stage: str, done: int, total: int) -> None:
    """For callers who do not watch."""


def counted(items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        progress(stage, done, total)
        yield item


def worked(work: Callable[[T], R], items: Sequence[T], stage: str, progress: Progress) -> list[R]:
    """`work` on each item, on every core."""
    return list(counted(in_parallel(work, items), len(items), stage, progress))
