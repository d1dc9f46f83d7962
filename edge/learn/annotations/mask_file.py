"""A mask file's values, whatever its kind of pixels."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from edge.arrays import Array
from edge.decoding import opened
from edge.errors import EdgeError
from edge.learn.annotations.packed import PackedMask

WHITE = 255
Colour = tuple[int, ...]  # red, green, blue


def read_mask(path: str, classes: int, colours: dict[Colour, int]) -> PackedMask:
    """`colours` gives the value for each colour, if masks are coloured."""
    with opened(Path(path)) as image:
        ImageOps.exif_transpose(image, in_place=True)
        mask = _by_colour(image, colours) if colours and image.mode != "L" else _values(image, classes)
    return PackedMask.of(mask)


def _values(image: Image.Image, classes: int) -> Array:
    if image.mode == "P":
        # Tools number classes by index, but an optimiser that gives a grey mask a palette keeps only its greys.
        greys = np.asarray(image.convert("L"))
        return np.array(greys if 0 < greys.max() <= classes else image)
    if image.mode.startswith(("I", "F")):
        deep = np.asarray(image)
        deep = np.where(deep == 2**16 - 1, WHITE, deep)
        mask = deep.clip(0, WHITE).astype(np.uint8)
        if (odd := deep[deep != mask]).size:
            raise EdgeError(f"has the value {odd[0]}, which is no class; number the classes 1, 2, 3 and so on")
        return mask
    if image.mode in ("1", "L"):
        return np.array(image.convert("L"))
    red, green, blue, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    if ((red != green) | (red != blue))[alpha > 0].any():
        raise EdgeError("is in colour; save it grey or with a palette, or name its colours in labelmap.txt")
    # Black paint on a transparent layer shows in alpha alone.
    return np.where(alpha > 0, red if red.any() or alpha.all() else WHITE, 0).astype(np.uint8)


def _by_colour(image: Image.Image, colours: dict[Colour, int]) -> Array:
    rgb = np.asarray(image.convert("RGB"))
    mask = np.zeros(rgb.shape[:2], np.uint8)
    for _, colour in Image.fromarray(rgb).getcolors(WHITE + 1) or [(0, None)]:
        if colour not in colours:
            raise EdgeError(f"has {colour or 'over 256 colours'}, not in labelmap.txt; paint with its colours alone")
        mask[cv2.inRange(rgb, np.array(colour), np.array(colour)) > 0] = colours[colour]
    return mask
