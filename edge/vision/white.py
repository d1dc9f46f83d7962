"""The acorn paper's correction of light and colour, from the white background above and below the part."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Array
from edge.kernels.relight import relit

WHITE = 240  # the luma that the background gets, short of 255 so that its noise is not clipped
_MOST_GAIN = 2.5  # a dead lamp must not become a bright picture of noise
_LUMA = np.array([0.114, 0.587, 0.299])
_ROWS, _COLUMNS = 7, 31  # of the pixels that are looked at in each margin; odd, so that a median is one of them
_DOWN, _ACROSS = (np.arange(_ROWS) + 0.5) / _ROWS, (np.arange(_COLUMNS) + 0.5) / _COLUMNS
_POWERS = np.vander(_ACROSS, 3)
_FIT = np.linalg.pinv(_POWERS)
_TRIPLES = np.array(list(product((1, 5, 9), (12, 15, 18), (21, 25, 29))))
_THROUGH_TRIPLES = _POWERS @ np.linalg.inv(_POWERS[_TRIPLES])  # from three columns' luma to their parabola's
_STRAY = 12  # grey levels from the parabola, beyond which a column shows something else


class Light(NamedTuple):
    """How a white background was lit, whatever the picture's size."""

    parabolas: Array  # [2, 3]: luma along the top and the bottom edge, for x from 0 to 1, highest power first
    cast: Array  # BGR without luma: what keeps the background's Cb and Cr from 128
    roughness: float  # the background's median distance from the parabolas, in grey levels

    @classmethod
    def of(cls, bgr: Array, margin: float = 0.1) -> Self:
        """`margin` is the share of the height, at the top and again at the bottom, that shows background."""
        height, width = bgr.shape[:2]
        rows = (_DOWN * margin * height).astype(int)
        pixels = bgr[np.array([rows, height - 1 - rows])[..., None], (_ACROSS * width).astype(int)]
        luma = pixels @ _LUMA
        profiles = np.sort(luma, axis=1)[:, _ROWS // 2]
        background, roughness = _without_strays(profiles)
        upper, lower = background @ _FIT.T
        outwards = (upper - lower) * (margin / 2 / (1 - margin))  # from the margins' middles to the edges
        casts = np.sort((pixels - luma[..., None]).reshape(-1, 3), axis=0)
        return cls(np.array([upper + outwards, lower - outwards]), casts[len(casts) // 2], roughness)

    @property
    def is_from_white(self) -> bool:
        """Whether the background was bright, nearly neutral and smooth."""
        return bool((self.parabolas @ _POWERS.T).mean() > 170 and np.ptp(self.cast) < 60 and self.roughness < 3)

    def evened(self, bgr: Array) -> Array:
        """`bgr` as it would be under even, neutral light."""
        across = (np.arange(bgr.shape[1]) + 0.5) / bgr.shape[1]
        squared, linear, constant = self.parabolas.T[..., None] / WHITE
        top, bottom = (squared * across + linear) * across + constant
        return relit(bgr, top, bottom, 1 / _MOST_GAIN, self.cast)


def white_corrected(bgr: Array, margin: float = 0.1) -> Array:
    """`bgr` with the background in its top and bottom margins made an even, neutral white."""
    return Light.of(bgr, margin).evened(bgr)


def _without_strays(profiles: Array) -> tuple[Array, float]:
    """The margins' luma with a neighbouring part painted over, by the parabola that most columns lie near."""
    guesses = (_THROUGH_TRIPLES @ profiles.T[_TRIPLES]).transpose(2, 0, 1)
    misses = np.sort(np.abs(guesses - profiles[:, None]), axis=2)[..., _COLUMNS // 2]
    best = guesses[[0, 1], misses.argmin(axis=1)]
    return np.where(np.abs(profiles - best) > _STRAY, best, profiles), float(misses.min(axis=1).max())
