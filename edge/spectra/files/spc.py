"""Galactic (Thermo GRAMS) SPC files, with one spectrum or many."""

import struct

import numpy as np

from edge.errors import EdgeError
from edge.spectra.files.axis import Unit, refuse_size, rising_nm, spectra_of, unit_in
from edge.spectra.spectrum import Spectra

_HEADER = struct.Struct("<BBxbIddIB189x30sI")
_HEADER_BYTES, _LOG_HEADER_BYTES = 512, 64
_SHORT_VALUES, _MANY, _OWN_LABELS, _AXIS_EACH, _AXIS_STORED = 0x01, 0x04, 0x20, 0x40, 0x80
_FLOATS = -128  # in place of an exponent
_UNITS: dict[int, Unit | None] = {0: None, 1: "cm-1", 2: "um", 3: "nm"}
_OTHER_AXES = {4: "seconds", 5: "minutes", 6: "hertz", 9: "mass", 10: "ppm", 13: "Raman shift", 14: "electronvolts"}
_CURE = "export it as CSV or JCAMP-DX"


def read_spc(name: str, content: bytes) -> Spectra:
    if content[1:2] in (b"\x4c", b"\x4d"):
        raise EdgeError(f"is SPC in the layout from before 1996, or big-endian; {_CURE}")
    if content[1:2] != b"\x4b":
        raise EdgeError(f"is not Galactic SPC, but a vendor's private format with the same suffix; {_CURE}")
    _refuse_cut(content, _HEADER_BYTES)
    flags, _, exponent, points, first, last, count, axis_code, labels, log_at = _HEADER.unpack_from(content)
    if axis_code not in _UNITS:
        kind = _OTHER_AXES.get(axis_code, f"of SPC type {axis_code}")
        raise EdgeError(f"its axis is {kind}, not wavelength; give an optical spectrum")
    if flags & _AXIS_EACH:
        raise EdgeError(f"gives each spectrum an axis of its own, as for mass spectra; {_CURE}")
    count = count if flags & _MANY else 1
    refuse_size(count, points)
    if not count:
        raise EdgeError("holds no spectrum; export it again")
    start = _HEADER_BYTES + (4 * points if flags & _AXIS_STORED else 0)
    bits = 16 if flags & _SHORT_VALUES and exponent != _FLOATS else 32
    record = np.dtype([("flags", "u1"), ("exponent", "i1"), ("rest", "V30"), ("y", f"<i{bits // 8}", (points,))])
    _refuse_cut(content, max(start + count * record.itemsize, log_at + _LOG_HEADER_BYTES))
    records = np.frombuffer(content, record, count, start)
    exponents = records["exponent"].astype(np.int32) if flags & _MANY else np.array([exponent], np.int32)
    with np.errstate(all="ignore"):  # damaged floats are refused below
        values = np.ldexp(records["y"].astype(np.float64), exponents[:, None] - bits)
        if bits == 32:
            is_float = (exponents == _FLOATS) | (exponent == _FLOATS)
            values[is_float] = records["y"][is_float].view("<f4")
        if flags & _AXIS_STORED:
            axis = np.frombuffer(content, "<f4", points, _HEADER_BYTES).astype(np.float64)
        else:
            axis = np.linspace(first, last, points)
    label = labels.partition(b"\0")[0].decode("latin-1") if flags & _OWN_LABELS else ""
    wavelengths_nm, order = rising_nm(axis, unit_in(label) or _UNITS[axis_code])
    return spectra_of(name, wavelengths_nm, np.ascontiguousarray(values[:, order]), range(1, count + 1))


def _refuse_cut(content: bytes, needed: int) -> None:
    if len(content) < needed:
        raise EdgeError(f"has {len(content):,} of at least {needed:,} bytes: it is cut short; export it again")
