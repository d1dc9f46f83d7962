"""A ZeroMQ socket as a source of spectra."""

import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Event
from typing import Annotated, Literal

import msgspec
import numpy as np

from edge.bus.intake import Intake
from edge.capture.source import Unreadable
from edge.capture.spectra.source import TICK_S, Reading, SpectraSource
from edge.spectra.spectrum import Spectra

MOST_BYTES = 2**20
_LAST_WORDS_S = 1.0
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)
_CURE = 'send one JSON object with "wavelengths" in nm and as many "values"'
_Name = Annotated[str, msgspec.Meta(max_length=1000)]
_Trigger = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Heading(msgspec.Struct, kw_only=True):
    name: _Name | None = None
    trigger: _Trigger | None = None


class _Message(_Heading, kw_only=True):
    wavelengths: list[float]
    values: list[float]
    schema: Literal[1] = 1


class SpectrumSocket(SpectraSource):
    def __init__(self, endpoint: str, keys: str | None) -> None:
        self._intake = Intake(endpoint, keys)
        self.origin, self.fps, self.name = "live", None, self._intake.endpoint

    def close(self) -> None:
        self._intake.close()

    def readings(self, halted: Event) -> Iterator[Reading | None]:
        while not halted.is_set():
            frames = self._intake.take(TICK_S)
            yield None if frames is None else self._reading(frames)
        until_s = time.monotonic() + _LAST_WORDS_S  # for those that have come already
        while time.monotonic() < until_s and (frames := self._intake.take(TICK_S)):
            yield self._reading(frames)

    def _reading(self, frames: list[bytes]) -> Reading:
        came_s, heading = time.monotonic(), _Heading()
        try:
            if len(frames) > 1 or len(frames[0]) > MOST_BYTES:
                raise ValueError("it has several frames" if len(frames) > 1 else "it is over 1 MB")
            message = msgspec.json.decode(frames[0], type=_Message)
            return Reading(_spectrum(message, message.name or self.name), came_s, message.trigger)
        except _UNREADABLE as error:
            with suppress(*_UNREADABLE):
                heading = msgspec.json.decode(frames[0], type=_Heading)
            name = heading.name or self.name
            reason = f"{name}: the message cannot be read ({str(error)[:200]}); {_CURE}"
            return Reading(Unreadable(name, reason), came_s, heading.trigger)


def _spectrum(message: _Message, name: str) -> Spectra:
    wavelengths_nm, values = np.array(message.wavelengths), np.array([message.values])
    if len(wavelengths_nm) != values.size or values.size < 2:
        raise ValueError(f"it has {len(wavelengths_nm)} wavelengths and {values.size} values")
    if wavelengths_nm[0] > wavelengths_nm[-1]:
        wavelengths_nm, values = wavelengths_nm[::-1].copy(), values[:, ::-1].copy()
    if not (wavelengths_nm[1:] > wavelengths_nm[:-1]).all():
        raise ValueError("its wavelengths are out of order, or repeat")
    return Spectra(wavelengths_nm, values, [name])
