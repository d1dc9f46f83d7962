"""The ways to split pictures into those that teach and those that test."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.errors import EdgeError
from edge.models.base import Rows

PAPER_TURNS = (45, 90, 120, 180)
_DRAWS = 10


class Protocol(Struct, kw_only=True, frozen=True):
    """One of `folds`, `holdout`, `shots` and `test_folder`; the last two may go together."""

    folds: int | None = None
    holdout: float | None = None  # the share of each class that is tested
    shots: int | None = None  # pictures of each class that are taught
    test_folder: bool = False
    repeats: int | None = None  # by default ten draws of shots, and one of anything else
    turned: tuple[int, ...] = ()  # the test pictures are also scored turned by these degrees
    seed: int = 0

    @property
    def draws(self) -> int:
        return self.repeats or (_DRAWS if self.shots else 1)

    def __str__(self) -> str:
        return self.in_words()

    def in_words(self, parts: str = "pictures", test: str = "test folder") -> str:
        if self.shots:
            kind = f"{self.shots} {parts} a class against the {test if self.test_folder else 'rest'}"
        elif self.test_folder:
            return f"a fixed {test}"
        elif self.holdout:
            kind = f"a {100 - 100 * self.holdout:g}/{100 * self.holdout:g} split"
        else:
            kind = f"{self.folds}-fold cross-validation"
        return kind + (f", {self.draws} draws" if self.draws > 1 else "") + f", seed {self.seed}"


class Split(NamedTuple):
    taught: Array  # bool, for each picture
    tested: Array


def splits(
    protocol: Protocol, labels: Array, groups: Array, in_test_folder: Array, classes: list[str], part: str = "picture"
) -> list[Split]:
    """No group is ever on both sides, and every class is taught."""
    rng = np.random.default_rng(protocol.seed)
    teachable = ~np.isin(groups, groups[in_test_folder])
    members = [np.flatnonzero(teachable & (labels == index)) for index in range(len(classes))]
    different = [each[np.unique(groups[each], return_index=True)[1]] for each in members]
    least = protocol.shots + (not protocol.test_folder) if protocol.shots else 1 if protocol.test_folder else 3
    for name, pictures in zip(classes, different, strict=True):
        if len(pictures) < least:
            cure = f"give {least} at least" + (", or fewer --shots" if protocol.shots else "")
            raise EdgeError(f"class {name} has too few different {part}s to teach with ({len(pictures)}); {cure}")

    def draw() -> list[Split]:
        if protocol.shots:
            picked = np.concatenate([rng.choice(each, protocol.shots, replace=False) for each in different])
            tested = in_test_folder if protocol.test_folder else ~np.isin(groups, groups[picked])
            return [Split(np.isin(np.arange(len(labels)), picked), tested)]
        if protocol.test_folder:
            return [Split(teachable, in_test_folder)]
        if protocol.holdout:
            counts = [min(max(round(protocol.holdout * len(each)), 1), len(each) - 2) for each in different]
            held = [rng.choice(each, count, replace=False) for each, count in zip(different, counts, strict=True)]
            tests = [np.isin(groups, groups[np.concatenate(held)])]
        else:
            assert protocol.folds
            rows = Rows(np.empty((len(labels), 0)), labels, groups, teachable, len(classes), ())
            fold_of = rows.folds(protocol.folds, int(rng.integers(2**32)))
            tests = [fold_of == fold for fold in np.unique(fold_of)]
        return [Split(~tested, tested) for tested in tests]

    drawn = [split for _ in range(protocol.draws) for split in draw()]
    if any(len(np.unique(labels[taught])) < len(classes) or not tested.any() for taught, tested in drawn):
        raise EdgeError(f"the classes share most of their {part}s; keep each {part} in one class")
    return drawn
