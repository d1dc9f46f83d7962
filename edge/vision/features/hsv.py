"""The part's usual colour."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.kernels.colour_counts import CHANNELS, colour_counts
from edge.vision.features.base import FeatureSet
from edge.vision.view import View

Channel = Literal["hue", "saturation", "value", "green", "normalised-green"]
_LEVELS = np.arange(256.0)


class Hsv(FeatureSet, tag="hsv", frozen=True):
    """Means and medians of hue, saturation, value, green and normalised green, each from 0 to 1."""

    channels: Annotated[tuple[Channel, ...], Meta(min_length=1)] = CHANNELS  # type: ignore[assignment]
    statistics: Annotated[tuple[Literal["mean", "median"], ...], Meta(min_length=1)] = ("mean", "median")

    def describe(self, view: View) -> Array:
        counts = colour_counts(view.bgr, view.mask)
        so_far = counts.cumsum(axis=1)
        area = int(so_far[0, -1])
        found = {"mean": counts @ _LEVELS / max(area, 1), "median": (so_far >= area / 2).argmax(axis=1)}
        return np.array([found[name][CHANNELS.index(each)] for each in self.channels for name in self.statistics]) / 255

    def columns(self) -> list[str]:
        return [f"{channel}_{name}" for channel in self.channels for name in self.statistics]
