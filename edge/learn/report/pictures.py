"""The pictures in a report: a method's stages, and its mistakes."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import PurePath

import cv2
import numpy as np

from edge.errors import EdgeError
from edge.inspection.method import Method
from edge.kernels.glcm import glcm
from edge.learn.report.page import THUMBNAIL_SIDE, Html, row, tag, thumbnail
from edge.picture import Picture
from edge.vision.overlay import outlined

_LEVELS = 16


def stages(method: Method, picture: Picture, name: str) -> Html:
    """What a method makes of one picture, step by step."""
    try:
        view = method.view(*method.read(picture))
    except EdgeError as error:
        return tag("p", error)
    finally:
        picture.release()
    (width, height), whole = picture.size, view.mask is None
    mask = np.ones(view.grey.shape, np.uint8) if view.mask is None else view.mask
    dimmed = np.where(mask[..., None], view.bgr, view.bgr // 3)
    pairs = np.log1p(glcm(view.grey, _LEVELS, [(0, 1)], view.mask)[0])
    heat = cv2.applyColorMap((255 * pairs / max(pairs.max(), 1)).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    return row(
        [
            _shown(picture, f"{name}: input, {width} x {height}"),
            thumbnail(view.bgr, f"working size, {mask.shape[1]} x {mask.shape[0]}"),
            thumbnail(view.bgr, "kept whole")
            if whole
            else thumbnail(outlined(dimmed, mask, (15, 72, 217)), f"segmented ({method.segment.name})"),
            thumbnail(view.grey * mask, "grey"),
            thumbnail(heat, f"GLCM of that: {_LEVELS} levels, 0°, log scale"),
        ]
    )


def gallery(kinds: Sequence[Sequence[tuple[Picture, str]]], most: int) -> Html:
    """At most `most` captioned pictures, taken from each kind in turn so that a common one cannot hide the rest."""
    mixed = [each for each in chain.from_iterable(zip_longest(*kinds)) if each]
    if not mixed:
        return tag("p", "None.")
    shown = sorted(mixed[:most], key=lambda each: each[1])
    figures = [_shown(picture, f"{caption}\n{PurePath(picture.source).name}") for picture, caption in shown]
    return tag("div", tag("p", f"{len(shown)} of {len(mixed)}; --json lists all."), row(figures))


def _shown(picture: Picture, caption: str) -> Html:
    pixels = np.full((1, 1), 240, np.uint8)  # stands in for a file that cannot be read
    with suppress(EdgeError):
        pixels = picture.read(picture.shrink_to(2 * THUMBNAIL_SIDE))
    picture.release()
    return thumbnail(pixels, caption)
