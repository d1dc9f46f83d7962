"""Which methods a comparison of spectra is between."""

from collections.abc import Sequence

from msgspec import structs

from edge.errors import WrongCallError
from edge.learn.spectra.method import PAPER_METHODS, SPECTRAL_METHODS, SpectralMethod, spectral_method


def spectral_contenders(
    names: Sequence[str], settings: Sequence[str] = (), sweep: str | None = None
) -> dict[str, SpectralMethod]:
    """Each named method, once for each value of a `sweep`; without names, each that has the settings asked for.

    `simca` comes with each of the paper's three pre-treatments, unless one is set.
    """
    key, _, listed = (sweep or "").partition("=")
    swept = [f"{key}={value.strip()}" for value in listed.split(",") if value.strip()]
    if sweep is not None and not (key and swept):
        raise WrongCallError(f"--sweep {sweep!r} lacks a setting or its values; write it like level=0.75,0.95")
    keys = {setting.partition("=")[0].strip().lower() for setting in (*settings, key)}
    sweeps_models = key.strip().lower() in ("level", "least_gain")
    chosen: dict[str, SpectralMethod] = {}
    for name in names or (["simca"] if "least_gain" in keys else SPECTRAL_METHODS):
        for variant in swept or [""]:
            method = spectral_method(name, [*settings, *filter(None, [variant])])
            if method.name != "simca" or "pretreatment" in keys:
                chosen[f"{method.name} {variant}".strip()] = method
                continue
            for kind, paper in PAPER_METHODS.items():
                unfiltered = structs.replace(paper, level=method.level, least_gain=method.least_gain)
                if kind == method.pretreatment:
                    chosen[f"simca {kind} {variant}".strip()] = method
                else:  # a sweep of the filter leaves these as they are
                    chosen[f"simca {kind} {variant if sweeps_models else ''}".strip()] = unfiltered
    return chosen
