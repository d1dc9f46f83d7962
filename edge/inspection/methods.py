"""The named methods, and how a user changes one."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from edge.errors import WrongCallError
from edge.inspection.method import Method
from edge.inspection.setting import Setting
from edge.models import CLASSIFIERS
from edge.models.discriminant import Discriminant
from edge.models.matching import Matching
from edge.models.neighbours import Neighbours
from edge.models.support_vectors import SupportVectors
from edge.models.verification import Verification
from edge.steps import Step
from edge.vision.features import FEATURE_SETS
from edge.vision.features.brightness import Histogram
from edge.vision.features.cooccurrence import GlcmStatistics, RawGlcm
from edge.vision.features.covariance import Covariance, GaborCovariance
from edge.vision.features.gabor import Gabor
from edge.vision.features.hsv import Hsv
from edge.vision.features.outline import Outline
from edge.vision.features.shape import Shape
from edge.vision.features.surface import Surface
from edge.vision.segmenters import SEGMENTERS
from edge.vision.segmenters.base import Whole
from edge.vision.segmenters.belt import Belt
from edge.vision.segmenters.clusters import KMeans
from edge.vision.segmenters.threshold import Threshold

_FOUR_STATISTICS = ("contrast", "correlation", "energy", "homogeneity")
_SIX_FEATURES = (Shape(), GlcmStatistics(levels=8, angles=(0,), outside="black", statistics=_FOUR_STATISTICS))  # type: ignore[arg-type]
_BATIK_FEATURES = (GlcmStatistics(levels=8, statistics=_FOUR_STATISTICS, averaged=True),)  # type: ignore[arg-type]

METHODS = {
    method.name: method
    for method in (
        Method(
            name="default",
            side=512,
            segment=Belt(),
            features=(Outline(), Surface()),
            classifier=Discriminant(),
            variations=5,
        ),
        Method(name="shape-glcm", segment=KMeans(), features=_SIX_FEATURES, classifier=Neighbours()),
        Method(name="shape-glcm-threshold", segment=Threshold(), features=_SIX_FEATURES, classifier=Neighbours()),
        Method(name="raw-glcm", segment=Whole(), features=(RawGlcm(),), classifier=Neighbours()),
        Method(name="glcm-stats", segment=Whole(), features=(GlcmStatistics(),), classifier=Neighbours(scale=True)),
        Method(name="gabor", segment=Whole(), features=(Gabor(),), classifier=Neighbours(scale=True, svd=16)),
        Method(
            name="gabor-covariance",
            segment=Whole(),
            features=(GaborCovariance(),),
            classifier=Neighbours(metric="forstner"),
        ),
        Method(name="verification", segment=Whole(), features=(GlcmStatistics(),), classifier=Verification(scale=True)),
        Method(
            name="glcm-selected",
            segment=Whole(),
            features=_BATIK_FEATURES,
            classifier=Neighbours(select="entropy", scale=True),
        ),
        Method(
            name="histogram",
            white="auto",
            segment=Belt(),
            features=(Histogram(),),
            classifier=SupportVectors(scale=False),
        ),
        Method(name="hsv", white="auto", segment=Belt(), features=(Hsv(),), classifier=SupportVectors()),
    )
}


def named_method(name: str) -> Method:
    if name not in METHODS:
        raise WrongCallError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]


def configured(
    name: str = "default",
    segment: str | None = None,
    features: Sequence[str] = (),
    classifier: str | None = None,
    settings: Sequence[str] = (),
) -> Method:
    """A named method with other steps, and with `settings` such as "knn.k=3". A step that it has keeps its settings."""
    method = named_method(name)
    wanted = dict.fromkeys(each.strip() for given in features for each in given.split(","))
    method = structs.replace(
        method,
        segment=_step(segment, "segmenter", SEGMENTERS, method) if segment is not None else method.segment,
        features=tuple(_step(each, "feature set", FEATURE_SETS, method) for each in wanted) or method.features,
        classifier=_step(classifier, "classifier", CLASSIFIERS, method)
        if classifier is not None
        else method.classifier,
    )
    if malformed := [setting for setting in settings if "=" not in setting]:
        raise WrongCallError(f"--set {malformed[0]} has no value; give KEY=VALUE, such as side=400")
    return _with_settings(method, [setting.partition("=")[::2] for setting in settings])


def with_setting(method: Method, key: str, value_text: str) -> Method:
    """`key` is "step.setting", or the setting alone where only one step has it."""
    return _with_settings(method, [(key, value_text)])


def _step(name: str, kind: str, table: Mapping[str, Any], method: Method) -> Any:
    if name not in table:
        raise WrongCallError(f"there is no {kind} {name!r}; choose from {', '.join(table)}")
    return next((step for step in method.steps if isinstance(step, table[name])), table[name]())


def _with_settings(method: Method, given: Sequence[tuple[str, str]]) -> Method:
    found = [(_setting(method, key.strip()), text) for key, text in given]

    # All of a step's settings at once, since one may be the limit of another.
    def changed(owner: Step | Method) -> Any:
        values = {setting.field: setting.parsed(text) for setting, text in found if setting.owner is owner}
        try:
            return type(owner)(**structs.asdict(owner) | values)
        except ValueError as error:
            raise WrongCallError(f"{owner.name}: {error}") from None

    segment, *features, classifier = map(changed, method.steps)
    result: Method = structs.replace(changed(method), segment=segment, features=tuple(features), classifier=classifier)
    _require_workable(result)
    return result


def _require_workable(method: Method) -> None:
    classifier, (first, *others) = method.classifier, method.features
    if (
        isinstance(classifier, Matching)
        and classifier.metric == "forstner"
        and (others or not isinstance(first, Covariance))
    ):
        covariances = ", ".join(name for name, kind in FEATURE_SETS.items() if issubclass(kind, Covariance))
        raise WrongCallError(
            f"{classifier.name}.metric is forstner, which compares one covariance matrix; "
            f"give --features one of {covariances}, or --set {classifier.name}.metric=euclidean"
        )


def _setting(method: Method, key: str) -> Setting:
    settings = method.settings()
    exact = [setting for setting in settings if setting.key == key]
    matches = exact or [setting for setting in settings if setting.field == key]
    if len(matches) == 1:
        return matches[0]
    problem = "is in several steps" if matches else "is no setting of this method"
    raise WrongCallError(f"{key!r} {problem}; choose from {', '.join(each.key for each in matches or settings)}")
