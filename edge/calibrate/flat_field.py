"""From spots of white paper to the gains that make it an even, neutral white."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.profile import LEAST_GAIN, MOST_GAIN
from edge.vision.white import WHITE, Light

_CELLS = 64  # along the picture's longer side
_DEGREE = 8
_STIFFNESSES = 10.0 ** np.arange(-4, 4)
_BANDS = 48  # strips of rows, in which a rolling shutter's bands are sought


class Paper(NamedTuple):
    """One picture's spots of bare paper."""

    pixels: Array  # [n, 2]
    bgr: Array  # [n, 3]


class Field(NamedTuple):
    white: Array  # [rows, columns, 3]: what paper looks like at each cell's centre
    steps: Array  # the share by which each picture's paper is brighter or darker than the first one's
    bands: float  # the share by which strips of rows differ, beyond the smooth light
    blotches: float  # the share by which patches do


def cell_centres(size: tuple[int, int]) -> Array:
    """[rows, columns, 2] pixels."""
    counts = [max(2, round(_CELLS * side / max(size))) for side in size]
    return np.stack(np.meshgrid(*((np.arange(n) + 0.5) * side / n for n, side in zip(counts, size, strict=True))), 2)


def gains_for(white: Array) -> Array:
    return np.clip(WHITE / np.maximum(white, 1), LEAST_GAIN, MOST_GAIN)


def blank_paper(bgr: Array) -> Paper | None:
    """The largest smooth area among the picture's brightest, if it is large enough for a sheet."""
    height, width = bgr.shape[:2]
    rows, columns = (3 * count for count in cell_centres((width, height)).shape[:2])
    small = cv2.resize(bgr, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    grey, around = cv2.blur(small.mean(axis=2), (2, 2)), np.ones((3, 3), np.uint8)
    smooth = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, around) < 0.06 * grey + 2
    count, labels = cv2.connectedComponents(cv2.erode(smooth.astype(np.uint8), around, iterations=2), connectivity=4)
    areas = np.bincount(labels.ravel(), minlength=count)
    large = [label for label in range(1, count) if areas[label] > 0.05 * labels.size]
    if not large:
        return None
    sheet = labels == max(large, key=lambda label: float(np.median(grey[labels == label])))
    if np.quantile(grey[sheet], 0.98) < 0.6 * np.quantile(grey, 0.98):  # the belt around something brighter
        return None
    y, x = 3 * np.argwhere(sheet[1::3, 1::3]).T + 1
    return Paper(np.stack([(x + 0.5) * width / columns, (y + 0.5) * height / rows], 1), cv2.blur(small, (3, 3))[y, x])


def fit_field(size: tuple[int, int], papers: Sequence[Paper]) -> Field:
    """A smooth surface through the spots' logarithms, which bends only as far as they bear out."""
    pixels, logs = np.vstack([each.pixels for each in papers]), np.log(np.vstack([each.bgr for each in papers]) + 1e-3)
    owners = np.repeat(np.arange(len(papers)), [len(each.pixels) for each in papers])
    surface, held = _terms(size, pixels)
    terms = np.hstack([surface, np.eye(len(papers))[owners, 1:]])
    kept = np.ones(len(pixels), bool)
    for _ in range(4):  # specks, and whatever holds the sheet down, are left out
        weights = _ridge(terms[kept], logs[kept], held, len(papers) - 1)
        misses = (logs - terms @ weights).mean(axis=1)
        kept = np.abs(misses) < max(5 * np.median(np.abs(misses)), 0.01)
    centres = cell_centres(size)
    white = _terms(size, centres.reshape(-1, 2))[0] @ weights[: len(held)]
    steps = np.expm1(np.abs(weights[len(held) :]).max(axis=1))
    strips = (pixels[:, 1] * _BANDS / size[1]).astype(int) + _BANDS * owners
    patches = (pixels * 10 // size).astype(int) @ (1, 10) + 100 * owners
    return Field(
        np.exp(np.clip(white, 0, 7)).reshape(*centres.shape[:2], 3),
        np.append(0, steps),
        float(np.ptp(np.quantile(_medians(misses, strips), [0.1, 0.9]))),
        float(np.abs(_medians(misses, patches)).max()),
    )


def white_from_margins(size: tuple[int, int], light: Light) -> Array:
    """The acorn paper's light at the cells' centres. Its shift of colour becomes a factor, as gains are."""
    across, down = (cell_centres(size) / size).transpose(2, 0, 1)
    top, bottom = (np.polyval(parabola, across) for parabola in light.parabolas)
    usual = (top + bottom).mean() / 2
    return (top + down * (bottom - top))[..., None] * (1 + light.cast / usual)


def _terms(size: tuple[int, int], pixels: Array) -> tuple[Array, Array]:
    """The surface's terms at each point, and which of them are held back: all but a lens's and a lamp's usual ones."""
    x, y = (2 * pixels / size - 1).T
    r2 = ((pixels - np.array(size) / 2) ** 2).sum(axis=1) / (np.hypot(*size) / 2) ** 2
    orders = np.add.outer(*[np.arange(_DEGREE + 1)] * 2).ravel()
    waves = np.polynomial.legendre.legvander2d(x, y, (_DEGREE, _DEGREE))[:, orders <= _DEGREE]
    orders = orders[orders <= _DEGREE]
    return np.column_stack([waves, r2**2]), np.append(np.where(orders <= 2, 0, 3.0 ** (orders - 3)), 0)


def _ridge(terms: Array, values: Array, held: Array, offsets: int) -> Array:
    """Least squares, with the stiffness that generalised cross-validation prefers."""
    gram, moments, fits = terms.T @ terms, terms.T @ values, []
    for stiffness in _STIFFNESSES:
        inverse = np.linalg.inv(gram + np.diag(np.append(stiffness * held + 1e-6, np.full(offsets, 0.1))))
        weights, freedom = inverse @ moments, max(len(terms) - 2 * np.trace(inverse @ gram), 1e-3)
        fits.append((((values - terms @ weights) ** 2).sum() / freedom**2, weights))
    return min(fits, key=lambda fit: fit[0])[1]


def _medians(values: Array, groups: Array) -> Array:
    names, counts = np.unique(groups, return_counts=True)
    return np.array([np.median(values[groups == name]) for name in names[counts >= 6]] or [0.0])
