"""The named methods."""

from edge.errors import WrongCallError
from edge.inspection.method import Method
from edge.models.discriminant import Discriminant
from edge.models.neighbours import Neighbours
from edge.vision.features.cooccurrence import GlcmStatistics, RawGlcm
from edge.vision.features.outline import Outline
from edge.vision.features.shape import Shape
from edge.vision.features.surface import Surface
from edge.vision.segmenters.base import Whole
from edge.vision.segmenters.belt import Belt
from edge.vision.segmenters.clusters import KMeans

_FOUR_STATISTICS = ("contrast", "correlation", "energy", "homogeneity")
_SIX_FEATURES = (Shape(), GlcmStatistics(levels=8, angles=(0,), outside="black", statistics=_FOUR_STATISTICS))  # type: ignore[arg-type]

METHODS = {
    method.name: method
    for method in (
        Method(
            name="default",
            side=512,
            segment=Belt(),
            features=(Outline(), Surface()),
            classifier=Discriminant(),
            variations=8,
        ),
        Method(name="shape-glcm", segment=KMeans(), features=_SIX_FEATURES, classifier=Neighbours()),
        Method(name="raw-glcm", segment=Whole(), features=(RawGlcm(),), classifier=Neighbours()),
    )
}


def named_method(name: str) -> Method:
    if name not in METHODS:
        raise WrongCallError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
