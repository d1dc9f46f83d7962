"""One mask file, decoded once and kept small."""

import zlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from edge.arrays import Array
from edge.decoding import opened
from edge.errors import EdgeError
from edge.learn.annotations.sizes import Size
from edge.learn.marked import LEAST_PIXELS
from edge.messages import Box

WHITE = 255
MOST_DEFECTS = 10_000  # of one frame
Colour = tuple[int, ...]  # red, green, blue


class MaskFile(NamedTuple):
    size: Size
    window: Box  # holds all that is not 0
    packed: bytes  # the window's values
    values: frozenset[int]  # without 0

    def unpacked(self) -> Array:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.window[3], self.window[2])

    def painted(self, meaning: Array) -> Array:
        """The whole mask, with each value looked up in `meaning`."""
        mask = np.zeros(self.size[::-1], np.uint8)
        if self.values:
            x, y, width, height = self.window
            mask[y : y + height, x : x + width] = cv2.LUT(self.unpacked(), meaning)
        return mask

    def regions(self, value: int) -> list[Box]:
        """The 8-connected regions of one value that are no specks."""
        inside = (self.unpacked() == value).view(np.uint8)
        x, y, width, height = cv2.boundingRect(inside)
        stats = cv2.connectedComponentsWithStats(inside[y : y + height, x : x + width], connectivity=8)[2][1:]
        boxes = stats[stats[:, cv2.CC_STAT_AREA] >= LEAST_PIXELS, :4] + (self.window[0] + x, self.window[1] + y, 0, 0)
        if len(boxes) > MOST_DEFECTS:
            raise EdgeError(f"has over {MOST_DEFECTS} regions of the value {value}, the limit; is it a mask?")
        return [(left, top, wide, high) for left, top, wide, high in boxes.tolist()]


def read_mask(path: str, classes: int, colours: dict[Colour, int]) -> MaskFile:
    """`colours` gives the value for each colour, if masks are coloured."""
    with opened(Path(path)) as image:
        ImageOps.exif_transpose(image, in_place=True)
        mask = _by_colour(image, colours) if colours and image.mode != "L" else _values(image, classes)
    x, y, width, height = cv2.boundingRect(mask)
    window = np.ascontiguousarray(mask[y : y + height, x : x + width])
    values = np.flatnonzero(cv2.calcHist([window], [0], None, [256], [0, 256])).tolist() if window.size else []
    size = (mask.shape[1], mask.shape[0])
    return MaskFile(size, (x, y, width, height), zlib.compress(window.tobytes(), 1), frozenset(values) - {0})


def _values(image: Image.Image, classes: int) -> Array:
    if image.mode == "P":
        # Tools number classes by index, but an optimiser that gives a grey mask a palette keeps only its greys.
        greys = image.convert("L")
        return np.array(greys if 0 < np.max(greys) <= classes else image)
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
