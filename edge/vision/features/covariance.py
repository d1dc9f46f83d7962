"""The covariance of feature images.

The vector is the matrix's logarithm, so that any classifier can work on it, and the Förstner metric can undo it.
"""

from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Annotated

import cv2
import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.kernels.symmetric import log_vectors
from edge.vision.features.base import FeatureSet
from edge.vision.features.cooccurrence import Cooccurrence
from edge.vision.features.gabor import GaborBank, on_part
from edge.vision.view import View

_LEAST_VARIANCE = 1e-6  # keeps a blank picture's matrix invertible
_DERIVATIVES = {"grey": (0, 0), "dx": (1, 0), "dy": (0, 1), "dxx": (2, 0), "dyy": (0, 2)}
_STENCILS = np.array([[0, 1, 0], [-1, 0, 1], [1, -2, 1]], np.float32)
Ridge = Annotated[float, Meta(ge=1e-5, le=1)]  # the share of the mean variance that is added to each


class Covariance(FeatureSet, frozen=True):
    if TYPE_CHECKING:  # each subclass has the field, since a Struct inherits fields from one base only
        ridge: Ridge = 0.001

    def images(self, view: View) -> Array:
        """A new array [images, points]."""
        raise NotImplementedError

    def image_names(self) -> list[str]:
        raise NotImplementedError

    def describe(self, view: View) -> Array:
        images = self.images(view)
        count, points = images.shape
        images -= (images @ np.ones(points, images.dtype))[:, None] / points
        matrix = (images @ images.T).astype(np.float64) / max(points - 1, 1)
        matrix.flat[:: count + 1] += self.ridge * matrix.trace() / count + _LEAST_VARIANCE
        return log_vectors(matrix)

    def columns(self) -> list[str]:
        return [f"log_cov_{one}_{other}" for one, other in combinations_with_replacement(self.image_names(), 2)]


class GaborCovariance(GaborBank, Covariance, tag="gabor-covariance", frozen=True):
    """The covariance of the Gabor filters' magnitudes."""

    ridge: Ridge = 0.001


class GlcmCovariance(Cooccurrence, Covariance, tag="glcm-covariance", frozen=True):
    """The covariance of co-occurrence matrices, each taken as an image, at `multiples` of the distance."""

    multiples: Annotated[tuple[Annotated[int, Meta(ge=1, le=64)], ...], Meta(min_length=1, max_length=8)] = (1, 2, 4)
    ridge: Ridge = 0.001

    def images(self, view: View) -> Array:
        percent = 100 * np.concatenate([self.shares(view, multiple) for multiple in self.multiples])
        return percent.reshape(len(percent), -1)

    def image_names(self) -> list[str]:
        return [f"glcm{angle}x{multiple}" for multiple in self.multiples for angle in self.angles]


class EdgeCovariance(Covariance, tag="edge-covariance", frozen=True):
    """The covariance of grey and the sizes of its first and second derivatives."""

    ridge: Ridge = 0.001

    def images(self, view: View) -> Array:
        grey = view.grey.astype(np.float32)
        images = np.empty((len(_DERIVATIVES), *grey.shape), np.float32)
        for image, (along, down) in zip(images, _DERIVATIVES.values(), strict=True):
            cv2.sepFilter2D(grey, -1, _STENCILS[along], _STENCILS[down], image, borderType=cv2.BORDER_REFLECT)
        return on_part(np.abs(images, out=images), view.mask)

    def image_names(self) -> list[str]:
        return list(_DERIVATIVES)
