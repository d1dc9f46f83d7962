"""Feature sets. To add one, write its file and name it in `AnyFeatureSet`."""

from edge.steps import by_name
from edge.vision.features.brightness import GreyMoments, Histogram
from edge.vision.features.cooccurrence import GlcmStatistics, RawGlcm
from edge.vision.features.covariance import EdgeCovariance, GaborCovariance, GlcmCovariance
from edge.vision.features.gabor import Gabor
from edge.vision.features.hsv import Hsv
from edge.vision.features.outline import Outline
from edge.vision.features.shape import Shape
from edge.vision.features.surface import Surface

AnyFeatureSet = (
    Outline
    | Surface
    | Shape
    | RawGlcm
    | GlcmStatistics
    | Gabor
    | GaborCovariance
    | EdgeCovariance
    | GlcmCovariance
    | Histogram
    | GreyMoments
    | Hsv
)
FEATURE_SETS = by_name(AnyFeatureSet)
