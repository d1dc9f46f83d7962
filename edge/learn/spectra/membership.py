"""SIMCA's own figures: which classes accept each spectrum, counted as the paper counts them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.learn.metrics import Rate


class Tally(Struct, frozen=True):
    """Of the spectra of one class, or of all."""

    in_one: int
    in_several: int
    in_none: int
    strict_accuracy: Rate  # those in their own class and in no other
    precision: Rate  # of the spectra that are in this class alone (overall: in any one), those that belong there
    accepted: Rate  # those in their own class, whether or not in others too


class Membership(Struct, frozen=True):
    overall: Tally
    per_class: dict[str, Tally]


def membership(classes: Sequence[str], truths: Array, accepted: Array, repeats: float = 1) -> Membership:
    """`accepted` has a column for each of the first `classes`; the others are unknown to the model."""
    inside = np.zeros((len(truths), len(classes)), bool)
    inside[:, : accepted.shape[1]] = accepted
    count, in_own = inside.sum(axis=1), inside[np.arange(len(truths)), truths]
    alone = count == 1

    def tally(members: Array, assigned: Array) -> Tally:
        size, right = members.sum(), (members & alone & in_own).sum()
        return Tally(
            in_one=int((members & alone).sum()),
            in_several=int((members & (count > 1)).sum()),
            in_none=int((members & (count == 0)).sum()),
            strict_accuracy=Rate.counting(right, size, repeats),
            precision=Rate.counting(right, assigned.sum(), repeats),
            accepted=Rate.counting((members & in_own).sum(), size, repeats),
        )

    per_class = {name: tally(truths == at, alone & inside[:, at]) for at, name in enumerate(classes)}
    return Membership(tally(np.ones(len(truths), bool), alone), per_class)
