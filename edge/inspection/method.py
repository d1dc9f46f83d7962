"""A method: a working size, a segmenter, feature sets and a classifier."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta, Struct, structs

from edge.arrays import Array
from edge.inspection.setting import Setting
from edge.models import AnyClassifier
from edge.picture import Picture
from edge.steps import Step
from edge.vision.features import AnyFeatureSet
from edge.vision.segmenters import AnySegmenter
from edge.vision.view import View
from edge.vision.white import Light, white_corrected


class Method(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """The way from a picture to a vector, and from there to a class."""

    name: str
    side: Annotated[int, Meta(ge=16, le=8192)] = 832  # pictures are reduced by a whole factor to at most this
    segment: AnySegmenter
    features: tuple[AnyFeatureSet, ...]
    classifier: AnyClassifier
    variations: Annotated[int, Meta(ge=0, le=64)] = 0  # at most this many altered copies of each picture are taught too
    white: Literal["auto", "yes", "no"] = "no"  # whether light and colour are corrected from a white background
    margin: Annotated[float, Meta(gt=0, le=0.4)] = 0.1  # the share of the height that shows it, above and below

    @property
    def steps(self) -> tuple[Step, ...]:
        return (self.segment, *self.features, self.classifier)

    def settings(self) -> list[Setting]:
        return Setting.all_of(self) + [setting for step in self.steps for setting in Setting.all_of(step)]

    def read(self, picture: Picture) -> tuple[Array, int]:
        """The picture at the working size, and the factor that took it there from what the camera saw."""
        shrink = picture.shrink_to(self.side / picture.reduced)
        return picture.read(shrink / picture.reduced), shrink

    def view(self, bgr: Array, shrink: float) -> View:
        if self.white == "yes":
            bgr = white_corrected(bgr, self.margin)
        return View(bgr, self.segment.mask(bgr), shrink)

    def describe(self, view: View) -> Array:
        return np.concatenate([features.describe(view) for features in self.features], dtype=np.float32)

    def columns(self) -> list[str]:
        return [column for features in self.features for column in features.columns()]

    def blocks(self) -> tuple[int, ...]:
        return tuple(length for features in self.features for length in features.blocks())

    def adapted(self, sample: Sequence[tuple[Array, int]]) -> Self:
        """With the segmenter and the feature sets fitted to a sample of what `read` gave."""
        method = structs.replace(self, segment=self.segment.fitted([bgr for bgr, _ in sample]))
        if self.white == "auto":
            on_white = np.mean([Light.of(bgr, self.margin).is_from_white for bgr, _ in sample])
            method = structs.replace(method, white="yes" if on_white > 0.7 else "no")
        views = [method.view(*read) for read in sample]
        return structs.replace(method, features=tuple(features.fitted(views) for features in self.features))
