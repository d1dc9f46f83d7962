"""The responses of a bank of Gabor filters."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.kernels.gabor import gabor_magnitudes
from edge.vision.features.base import FeatureSet
from edge.vision.view import View


class GaborBank(FeatureSet, frozen=True):
    scales: Annotated[int, Meta(ge=1, le=6)] = 3  # an octave apart
    orientations: Annotated[int, Meta(ge=1, le=16)] = 6
    wavelength: Annotated[float, Meta(ge=2, le=32)] = 4.0  # of the finest scale, in pixels
    envelope: Annotated[float, Meta(ge=0.2, le=2)] = 0.56  # its sigma in wavelengths; 0.56 passes one octave

    def images(self, view: View) -> Array:
        """[filters, points]: the magnitudes on the part."""
        maps = gabor_magnitudes(
            view.grey, self.scales, self.orientations, self.wavelength, self.wavelength * self.envelope
        )
        step = 2 ** (self.scales - 1)
        return on_part(maps.reshape(-1, *maps.shape[2:]), None if view.mask is None else view.mask[::step, ::step])

    def image_names(self) -> list[str]:
        pairs = np.ndindex(self.scales, self.orientations)
        return [f"gabor{scale}_{round(180 * turn / self.orientations)}" for scale, turn in pairs]


class Gabor(GaborBank, tag="gabor", frozen=True):
    """The mean and the standard deviation of each Gabor filter's magnitude."""

    def describe(self, view: View) -> Array:
        return np.array([cv2.meanStdDev(image[None]) for image in self.images(view)]).ravel()

    def columns(self) -> list[str]:
        return [f"{name}_{statistic}" for name in self.image_names() for statistic in ("mean", "deviation")]


def on_part(images: Array, mask: Array | None) -> Array:
    """[n, points] from [n, h, w]. An empty mask gives one point of zeros, so that statistics stay finite."""
    points = images.reshape(len(images), -1)
    if mask is not None:
        points = points.compress(mask.ravel() != 0, axis=1)
    return points if points.size else np.zeros((len(images), 1), images.dtype)
