"""A verdict as a compact row, and back.

Verdicts of one station, recipe, outcome and label are a *kind*. A row holds only what differs from its kind's first.
"""

import math
import zlib
from typing import Any

import msgspec

from edge.archive.records import as_time, as_us
from edge.messages import BusVerdict

# A field's place here is its key on disk: add only at the end.
REST = (
    *("source", "reason", "confidence", "grade", "box", "schema", "station", "part", "origin", "place", "trigger"),
    *("recipe", "outcome", "label"),
)
COLUMNS = "v.time_us, runs.run, v.seq, v.latency_ms, v.score, kinds.usual, v.rest, v.defects"
_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.decode


def usual_of(verdict: BusVerdict) -> list[Any]:
    return [getattr(verdict, name) for name in REST]


def as_row(verdict: BusVerdict, kind: int, run: int, usual: list[bytes]) -> tuple[Any, ...]:
    """The columns of `verdicts` after the id. `usual` has the kind's fields, each encoded."""
    rest = {key: value for key, value in enumerate(usual_of(verdict)) if _encode(value) != usual[key]}
    if place := verdict.place:  # without its field names, which are half of its size
        rest[REST.index("place")] = msgspec.structs.astuple(place)
    labels = defects = None
    if verdict.defects:
        labels = msgspec.json.encode(sorted(defect.label for defect in verdict.defects)).decode()
        defects = zlib.compress(_encode(verdict.defects))
    time_us = as_us(verdict.time)
    return kind, time_us, run, verdict.seq, verdict.latency_ms, verdict.score, labels, _encode(rest), defects


def as_verdict(columns: list[Any]) -> BusVerdict:
    """From `COLUMNS`."""
    time_us, run, seq, latency_ms, score, usual, rest, defects = columns
    fields = dict(zip(REST, _decode(usual), strict=False))
    for key, value in _decode(rest).items():
        fields[REST[key]] = value
    if fields["place"]:
        fields["place"] = dict(zip(("at_s", "lead_mm", "trail_mm", "across_mm"), fields["place"], strict=True))
    if defects:
        fields["defects"] = _decode(zlib.decompress(defects))
    fields.update(time=as_time(time_us), run=run, seq=seq, latency_ms=_real(latency_ms), score=_real(score))
    return msgspec.convert(fields, BusVerdict)


def _real(value: float | None) -> float:
    return math.nan if value is None else value  # SQLite stores NaN as NULL
