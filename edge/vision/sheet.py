"""A contact sheet: small pictures in lines, each with a caption."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.overlay import write_text

_SIDE, _GAP, _TEXT_HEIGHT, _TEXT_LINES = 144, 8, 16, 3
_LETTERS = 20  # that fit under a picture
_PAPER, _FIRST_COLUMN = 32, 80


class Tile(NamedTuple):
    bgr: Array | None
    caption: tuple[str, ...]  # up to three lines


def contact_sheet(lines: Sequence[Sequence[Tile]]) -> Array:
    """BGR, with the first column set off from the rest."""
    width, height = _SIDE + 2 * _GAP, _SIDE + 2 * _GAP + _TEXT_LINES * _TEXT_HEIGHT
    sheet = np.full((len(lines) * height, max(map(len, lines)) * width, 3), _PAPER, np.uint8)
    sheet[:, :width] = _FIRST_COLUMN
    for row, tiles in enumerate(lines):
        for column, tile in enumerate(tiles):
            cell = sheet[row * height : (row + 1) * height, column * width : (column + 1) * width]
            cell[:] = _drawn(tile, cell.copy())
    return sheet


def _drawn(tile: Tile, cell: Array) -> Array:
    if tile.bgr is not None:
        height, width = (max(1, length * _SIDE // max(tile.bgr.shape[:2])) for length in tile.bgr.shape[:2])
        top, left = _GAP + (_SIDE - height) // 2, _GAP + (_SIDE - width) // 2
        cell[top : top + height, left : left + width] = cv2.resize(tile.bgr, (width, height))
    for line, text in enumerate(tile.caption, 1):
        # File names mostly differ at their ends.
        short = text if len(text) <= _LETTERS else f"{text[:6]}..{text[8 - _LETTERS :]}"
        write_text(cell, short, (_GAP, _GAP + _SIDE + line * _TEXT_HEIGHT), 0.4)
    return cell
