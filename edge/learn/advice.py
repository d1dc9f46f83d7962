"""What in the user's pictures will hurt, each with its cure."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from edge.arrays import Array
from edge.learn.table import Table

_ENOUGH_PICTURES = 20
_UNEVEN = 10  # times as many pictures in one class as in another
_SURELY_ANOTHER = 0.9
_MOST_NAMED = 5


def advice(table: Table, probabilities: Array) -> list[str]:
    """`probabilities` has a line for each picture, from a classifier that was taught without it."""
    return [*_on_counts(table.different_pictures()), *_on_copies(table), *_on_labels(table, probabilities)]


def _on_counts(counts: dict[str, int]) -> list[str]:
    found = []
    if few := [f"{name} ({count})" for name, count in counts.items() if count < _ENOUGH_PICTURES]:
        found.append(f"few different pictures of {listed(few)}; give {_ENOUGH_PICTURES} or more of each class")
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[most] >= _UNEVEN * counts[least]:
        found.append(
            f"uneven classes: {most} has {counts[most]} pictures and {least} {counts[least]}; add some of {least}"
        )
    return found


def _on_copies(table: Table) -> list[str]:
    groups = defaultdict(list)
    for example, group in zip(table.examples, table.rows.groups, strict=False):
        groups[group].append(example)
    across: list[str] = []
    within: list[str] = []
    for first, *copies in groups.values():
        for copy in copies:
            (within if copy.label == first.label else across).append(f"{copy.picture.source} = {first.picture.source}")
    found = []
    if across:
        found.append(f"the same picture is in two classes; keep it in the right one: {listed(across)}")
    if within:
        found.append(f"copies teach nothing new, and count as one picture; remove them: {listed(within, 2)}")
    return found


def _on_labels(table: Table, probabilities: Array) -> list[str]:
    named, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    suspects = [
        f"{table.examples[index].picture.source} (like {table.classes[named[index]]})"
        for index in np.argsort(-sureness, kind="stable")
        if sureness[index] >= _SURELY_ANOTHER and named[index] != table.rows.labels[index]
    ]
    return [f"these look mislabelled; look at them, and move any that are: {listed(suspects)}"] if suspects else []


def listed(items: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
