"""Checks of the kernels' arguments, and the few memory layouts that they are compiled for."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from edge.arrays import Array
from edge.errors import EdgeError

GREY = ()
BGR = (3,)
_SHAPE_NAMES: dict[tuple[int, ...], str] = {GREY: "grey [h, w]", BGR: "BGR [h, w, 3]"}


def describe(value: object) -> str:
    """What was given, for an error message."""
    return f"{value.dtype} {list(value.shape)}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"


def check_picture(caller: str, pixels: Array, *kinds: tuple[int, ...]) -> None:
    """Refuse anything but uint8 pixels of one of `kinds`: `GREY` or `BGR`."""
    is_bytes = isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8
    if not (is_bytes and pixels.ndim >= 2 and pixels.shape[2:] in kinds and pixels.size):
        wanted = " or ".join(_SHAPE_NAMES[kind] for kind in kinds)
        raise EdgeError(f"{caller}: the picture is {describe(pixels)}; give uint8 {wanted} with at least one pixel")


def whole_number(caller: str, name: str, value: int, least: int, most: int) -> int:
    """`value` as Python's int, which numba need not compile for anew."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise EdgeError(f"{caller}: {name} is {value!r}; give a whole number from {least} to {most}")
    return int(value)


def mask_bytes(caller: str, mask: Array, shape: tuple[int, ...] | None = None) -> Array:
    """A mask of any numeric type as uint8 [h, w], non-zero inside."""
    if not isinstance(mask, np.ndarray) or mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise EdgeError(f"{caller}: the mask is {describe(mask)}; give an array [h, w] that is non-zero inside")
    if shape is not None and mask.shape != shape:
        raise EdgeError(f"{caller}: the mask is {list(mask.shape)}, the picture {list(shape)}; give them one size")
    return (mask if mask.itemsize == 1 else mask != 0).view(np.uint8)


def packed(array: Array) -> Array:
    """A contiguous, read-only view or copy. numba compiles anew for each layout, so kernels get only this one."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def flat_rows(pixels: Array) -> tuple[Array, int]:
    """A picture's bytes as a `packed` vector, and the step from row to row. A crop of a frame is not copied."""
    step = pixels.strides[0]
    if pixels.flags.c_contiguous or step < 0 or not pixels[0].flags.c_contiguous:
        return packed(pixels).reshape(-1), pixels.size // len(pixels)
    return as_strided(pixels, ((len(pixels) - 1) * step + pixels[0].size,), (1,), writeable=False), step
