"""Which methods a comparison is between."""

from collections.abc import Sequence

from edge.errors import WrongCallError
from edge.inspection.method import Method
from edge.inspection.methods import METHODS, configured, with_setting


def contenders(
    names: Sequence[str],
    segment: str | None = None,
    features: Sequence[str] = (),
    classifier: str | None = None,
    settings: Sequence[str] = (),
    sweep: str | None = None,
) -> dict[str, Method]:
    """Each named method as `configured`, once for each value of a `sweep` like `knn.k=1,3,5` or `segment=none,belt`.

    Without names: every method that has the settings asked for.
    """
    key, _, listed = (sweep or "").partition("=")
    # A value may be a list itself.
    values = [value.strip() for value in listed.split(";" if ";" in listed else ",") if value.strip()]
    if sweep is not None and not (key and values):
        raise WrongCallError(f"--sweep {sweep!r} lacks a setting or its values; write it like knn.k=1,3,5")

    def has_settings(name: str) -> bool:
        known = configured(name, segment, features, classifier).settings()
        asked = {key, *(setting.partition("=")[0].strip() for setting in settings)} - {"", "segment", "classifier"}
        return asked <= {spelling for setting in known for spelling in (setting.key, setting.field)}

    def variant(name: str, value: str | None) -> Method:
        steps = {"segment": segment, "classifier": classifier, key: value}
        method = configured(name, steps["segment"], features, steps["classifier"], settings)
        return method if value is None or key in ("segment", "classifier") else with_setting(method, key, value)

    if not names:
        # With the same features the methods would hardly differ. If none fits, the default's refusal says why.
        names = ([] if features else list(filter(has_settings, METHODS))) or ["default"]
    if not values:
        return {name: variant(name, None) for name in names}
    return {f"{name} {key}={value}": variant(name, value) for name in names for value in values}
