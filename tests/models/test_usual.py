import numpy as np
import pytest

from edge.models.gaussian import Gaussian
from edge.models.spread import Spread


def test_a_gaussian_measures_in_the_spread_of_each_direction():
    along, across = np.random.default_rng(0).normal(size=(2, 20_000)) * [[2], [1]]
    gaussian = Gaussian.fit(np.c_[5 + along + across, along - across].astype(np.float32))
    points = np.array([(5, 0), (9, 4), (9, -4)], np.float32)  # 0, 2 and 4 standard deviations away
    assert gaussian.distances(points.T) == pytest.approx([0, 2, 8], rel=0.05, abs=0.01)


def test_a_gaussian_copes_with_a_feature_that_never_varies():
    vectors = np.array([(1, 3), (-1, 3)], np.float32)
    assert Gaussian.fit(vectors).distances(vectors.T) == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_spread_ignores_a_wild_value_and_keeps_its_least_width():
    assert Spread.of(np.array([1, 2, 3, 4, 1000]), 0.1) == Spread(3, 1.4826)
    assert Spread.of(np.ones(5), 0.1).widths_above(1.5) == pytest.approx(5)
