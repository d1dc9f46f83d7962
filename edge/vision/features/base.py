"""The protocol of feature sets."""

from collections.abc import Sequence
from typing import Self

from edge.arrays import Array
from edge.steps import Step
from edge.vision.view import View


class FeatureSet(Step, frozen=True):
    """Describes a part by a vector of fixed length."""

    def fitted(self, views: Sequence[View]) -> Self:
        """Adapt to a sample of the user's parts, without their labels."""
        return self

    def describe(self, view: View) -> Array:
        """Finite numbers, one for each of `columns`."""
        raise NotImplementedError

    def columns(self) -> list[str]:
        raise NotImplementedError

    def blocks(self) -> list[int]:
        """The lengths of the runs of columns that are of one kind."""
        return [len(self.columns())]
