"""The named methods, and how a user changes one."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from edge.errors import WrongCallError
from edge.inspection.method import Method
from edge.models import CLASSIFIERS
from edge.models.discriminant import Discriminant
from edge.models.neighbours import Neighbours
from edge.steps import Setting, Step
from edge.vision.features import FEATURE_SETS
from edge.vision.features.cooccurrence import GlcmStatistics, RawGlcm
from edge.vision.features.outline import Outline
from edge.vision.features.shape import Shape
from edge.vision.features.surface import Surface
from edge.vision.segmenters import SEGMENTERS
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
    return result


def _setting(method: Method, key: str) -> Setting:
    settings = method.settings()
    exact = [setting for setting in settings if setting.key == key]
    matches = exact or [setting for setting in settings if setting.field == key]
    if len(matches) == 1:
        return matches[0]
    problem = "is in several steps" if matches else "is no setting of this method"
    raise WrongCallError(f"{key!r} {problem}; choose from {', '.join(each.key for each in matches or settings)}")
