"""The shape of the segmented region."""

import math

import numpy as np

from edge.arrays import Array
from edge.kernels.regions import largest_region
from edge.vision.features.base import FeatureSet
from edge.vision.view import View


class Shape(FeatureSet, tag="shape", frozen=True):
    """Metric (4 pi area / perimeter^2) and eccentricity of the largest region."""

    def describe(self, view: View) -> Array:
        region = largest_region(np.ones(view.bgr.shape[:2], np.uint8) if view.mask is None else view.mask)
        if region is None or region.perimeter == 0:
            return np.zeros(2)
        return np.array([4 * math.pi * region.area / region.perimeter**2, region.eccentricity])

    def columns(self) -> list[str]:
        return ["metric", "eccentricity"]
