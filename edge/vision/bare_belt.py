"""Where the belt is in a picture, and what it looks like without its load."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from edge.arrays import Array

# Lightness, red against green, yellow against blue. Lightness counts for less, as light and shadows change it.
_OPPONENTS = np.array([[0.2, 0.2, 0.2], [0, -1, 1], [-0.8, 0.4, 0.4]], np.float32)
_LATTICE_SIDE = 128  # samples along the picture, from which the belt's colour is learned
_CELL = 6  # samples along a cell, within which the light is even
_LEAST_CONTRAST = 5.0
_PLAIN = 7.0  # the contrast within a small patch of belt
_LIGHT_SWING = 0.15  # of the belt's brightness: streaks, sheen and seams stay under it
_NOISE_MULTIPLE = 4.5
_ALIKE = 22.0  # two places on one belt under uneven light


@dataclass(frozen=True)
class BareBelt:
    """The belt's colour as a smooth surface, so that uneven light is no part."""

    cells: Array  # float32 BGR on a coarse grid over the picture
    noise: float  # the usual contrast of bare belt against that surface
    area: Array | None  # a uint8 mask, where the picture shows more than belt

    @classmethod
    def found_in(cls, small: Array) -> Self:
        samples = _samples(small)
        bare, area = _first_guess(samples)
        if area is not None:
            area = cv2.resize(area, small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        cells = _spread(samples, bare)
        offsets = _lengths(samples - cv2.resize(cells, samples.shape[1::-1]))
        belt = cls(cells, float(np.median(offsets[bare])), area)
        for _ in range(6):  # each round reaches further into the dim corners
            belt = belt.following(small, afresh=True)
        return belt

    def following(self, small: Array, afresh: bool = False) -> Self:
        """The belt in the light of a newer picture. Where it is covered, it keeps its colour, unless `afresh`."""
        samples = _samples(small)
        size = samples.shape[1::-1]
        offsets = samples - cv2.resize(self.cells, size)
        lengths = _lengths(offsets)
        bare = cv2.erode((lengths < self.least_contrast).view(np.uint8), np.ones((2, 2), np.uint8)) > 0
        if self.area is not None:
            bare &= cv2.resize(self.area, size, interpolation=cv2.INTER_NEAREST) > 0
        if bare.mean() < 0.01:
            return self
        cells = _spread(samples, bare) if afresh else self.cells + _local_mean(offsets, bare, 0.0) / 2
        noise = float(np.median(lengths[bare][::3]))
        return type(self)(cells, noise if afresh else 0.9 * self.noise + 0.1 * noise, self.area)

    @property
    def brightness(self) -> float:
        return float(self.cells.mean())

    @property
    def least_contrast(self) -> float:
        """What differs more than this from the belt lies on it."""
        return max(_LEAST_CONTRAST, _NOISE_MULTIPLE * self.noise, _LIGHT_SWING * min(self.brightness, 110))

    def colours(self, size: tuple[int, int]) -> Array:
        """uint8 BGR of the belt alone, at a width and height."""
        return cv2.resize(cv2.convertScaleAbs(self.cells), size)

    def contrast(self, small: Array) -> Array:
        """float32 [h, w]: how far each pixel is from the belt's colour."""
        offsets = cv2.medianBlur(small, 3).astype(np.float32)
        offsets -= cv2.resize(self.cells, small.shape[1::-1])
        contrast = _lengths(offsets)
        return contrast if self.area is None else contrast * self.area


def _samples(small: Array) -> Array:
    step = -(-max(small.shape[:2]) // _LATTICE_SIDE)
    size = (-(-small.shape[1] // step), -(-small.shape[0] // step))
    return cv2.resize(cv2.medianBlur(small, 3), size, interpolation=cv2.INTER_LINEAR).astype(np.float32)


def _lengths(offsets: Array) -> Array:
    opponents = cv2.transform(offsets, _OPPONENTS)
    return np.sqrt(cv2.transform(opponents * opponents, np.ones((1, 3), np.float32)))


def _apart(first: Array, second: Array) -> float:
    return float(np.linalg.norm(_OPPONENTS @ (first - second)))


def _local_mean(values: Array, known: Array, default: Array | float, sigma_cells: float = 0.8) -> Array:
    """The mean of the known values around each cell, and `default` far from any."""
    size = (-(-known.shape[1] // _CELL), -(-known.shape[0] // _CELL))
    weights = known.astype(np.float32)
    total, weight = (
        cv2.GaussianBlur(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), (0, 0), sigma_cells)
        for plane in (cv2.copyTo(values, known.view(np.uint8)), weights)
    )
    return ((total + 0.02 * default) / (weight[..., None] + 0.02)).astype(np.float32)


def _spread(samples: Array, bare: Array) -> Array:
    return _local_mean(samples, bare, _local_mean(samples, bare, samples[bare].mean(axis=0), 2.5))


def _first_guess(samples: Array) -> tuple[Array, Array | None]:
    """Samples that are surely belt, and the belt's area if it does not fill the picture."""
    height, width = samples.shape[:2]
    pairs = [(samples[0], samples[-1]), (samples[:, 0], samples[:, -1])]
    colours = [np.median(np.vstack(pair), axis=0) for pair in pairs]
    # How much of two opposite sides has one colour. A board may leave the picture by the other two.
    shares = [
        min(float((_lengths(side[None] - colour) < _ALIKE).mean()) for side in pair)
        for pair, colour in zip(pairs, colours, strict=True)
    ]
    middle = np.median(samples[height // 3 : height - height // 3, width // 3 : width - width // 3], axis=(0, 1))
    plain_sides = [colour for colour, share in zip(colours, shares, strict=True) if share > 0.5]
    if not plain_sides:
        return _plain_area(samples)
    colour = max(plain_sides, key=lambda colour: _apart(colour, middle))
    crossing = _apart(*colours) > _ALIKE or min(shares) < 0.75
    if crossing and _apart(colour, middle) > _ALIKE and _lies_between_rails(samples, middle, colour):
        return _plain_area(samples)
    offsets = _lengths(samples - colour)
    rim = np.concatenate([offsets[0], offsets[-1], offsets[:, 0], offsets[:, -1]])
    return offsets <= max(_PLAIN, float(np.quantile(rim, 0.2))), None


def _lies_between_rails(samples: Array, middle: Array, sides: Array) -> bool:
    """A band right across the picture is a board on the belt if it is redder than its sides, and else the belt."""
    band = _lengths(samples - middle) < _ALIKE
    crosses = max(min(band[0].mean(), band[-1].mean()), min(band[:, 0].mean(), band[:, -1].mean())) > 0.15
    blue, _, red = middle - sides
    return bool(crosses and max(red, red - blue) < 15)


def _plain_area(samples: Array) -> tuple[Array, Array | None]:
    """In a cluttered picture, the belt is the largest plain area, with the middle counting most."""
    square = np.ones((3, 3), np.uint8)
    roughness = _lengths(samples - cv2.erode(samples, square)) + _lengths(cv2.dilate(samples, square) - samples)
    plain = roughness <= max(_PLAIN, 1.5 * float(np.quantile(roughness, 0.25)))
    _, labels = cv2.connectedComponents(plain.view(np.uint8), connectivity=4)
    central = np.outer(np.hanning(len(plain) + 2)[1:-1], np.hanning(plain.shape[1] + 2)[1:-1])
    bare = labels == 1 + np.bincount(labels.ravel(), central.ravel())[1:].argmax()
    hull = cv2.convexHull(cv2.findNonZero(bare.view(np.uint8)))
    area = cv2.fillConvexPoly(np.zeros(bare.shape, np.uint8), hull, (1,))
    return bare, None if area.mean() > 0.98 else area
