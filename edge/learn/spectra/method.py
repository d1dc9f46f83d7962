"""The methods for spectra, and their settings."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from edge.arrays import Array
from edge.errors import WrongCallError
from edge.inspection.setting import Setting
from edge.spectra.pretreatment import Pretreatment

_FILTER_KEYS = {"window", "window_nm", "order", "derivative"}


class SpectralMethod(Struct, kw_only=True, frozen=True):
    """How to teach with spectra. docs/spectra-methods.md explains each setting."""

    name: Literal["default", "simca"]
    pretreatment: Literal["auto", "raw", "snv", "savgol", "snv+savgol"] = "auto"
    window: Annotated[int, Meta(ge=0, le=1001)] = 0  # in points; 0 to suit the grid
    window_nm: Annotated[float, Meta(ge=0)] = 0.0  # overrides `window`
    order: Annotated[int, Meta(ge=0, le=6)] = 2
    derivative: Annotated[int, Meta(ge=0, le=4)] = 2
    level: Annotated[float, Meta(ge=0.5, lt=1)] = 0.95  # the share of its members that a class should accept
    least_gain: Annotated[float, Meta(ge=0.0001, lt=1)] = 0.01

    def pretreatments(self, wavelengths_nm: Array) -> list[Pretreatment]:
        """Those to choose from on this grid."""
        length, snv = len(wavelengths_nm), self.pretreatment.startswith("snv")
        if self.pretreatment in ("raw", "snv"):
            return [Pretreatment(snv=snv)]
        window = self.window or min(max(7, length // 20), 51) | 1
        if self.window_nm:
            window = 2 * round(min(self.window_nm / float(np.median(np.diff(wavelengths_nm))), 1e6) / 2) + 1
        if self.pretreatment == "auto" and window > length and not (self.window or self.window_nm):
            return [Pretreatment(), Pretreatment(snv=True)]
        if not (least := max(3, self.order + 1 | 1)) <= window <= length:
            raise WrongCallError(
                f"the filter's window is {window} points, and these spectra allow {least} to {length}; "
                "change it with --set window=POINTS or --set window_nm=WIDTH"
            )
        if self.pretreatment != "auto":
            return [Pretreatment(snv=snv, window=window, order=self.order, derivative=self.derivative)]
        return [
            Pretreatment(snv=snv, window=window if derivative else 0, order=self.order, derivative=derivative)
            for derivative in range(self.derivative + 1)
            for snv in (False, True)
        ]


_SIMCA = SpectralMethod(name="simca", pretreatment="savgol", window=21, level=0.75)
SPECTRAL_METHODS = {"default": SpectralMethod(name="default"), "simca": _SIMCA}
PAPER_METHODS = {
    "raw": structs.replace(_SIMCA, pretreatment="raw"),
    "snv": structs.replace(_SIMCA, pretreatment="snv"),
    "savgol": _SIMCA,
}


def spectral_method(name: str = "default", settings: Sequence[str] = ()) -> SpectralMethod:
    """A named method, changed by `KEY=VALUE` texts."""
    if (method := SPECTRAL_METHODS.get(name.strip().lower())) is None:
        raise WrongCallError(f"{name!r} is no method for spectra; choose from {', '.join(SPECTRAL_METHODS)}")
    known = {each.key: each for each in Setting.all_of(method) if method.name == "simca" or each.key != "least_gain"}
    changes = {}
    for text in settings:
        key, _, value = (part.strip().lower() for part in text.partition("="))
        if key not in known:
            raise WrongCallError(
                f"{key!r} is no setting of {name} for spectra; give KEY=VALUE with one of {', '.join(known)}"
            )
        if key == "window" and value.endswith("nm"):
            key, value = "window_nm", value.removesuffix("nm")
        changes[key] = known[key].parsed(value)
    method = structs.replace(method, **changes)
    if method.window and not method.window % 2:
        raise WrongCallError(f"window is {method.window}; give an odd number of points")
    if method.derivative > method.order:
        raise WrongCallError(f"derivative is {method.derivative}, over the order of {method.order}; raise the order")
    if method.pretreatment in ("raw", "snv") and (idle := sorted(_FILTER_KEYS & changes.keys())):
        raise WrongCallError(f"{idle[0]} is set, but {method.pretreatment} has no filter; set pretreatment=savgol")
    return method
