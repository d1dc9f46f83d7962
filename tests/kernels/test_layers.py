import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from edge.errors import EdgeError
from edge.kernels.layers import class_chances


def random_net(sizes, rng):
    weights = [rng.normal(size=shape) / shape[1] ** 0.5 for shape in zip(sizes[1:], sizes, strict=False)]
    return weights, [rng.normal(size=size) for size in sizes[1:]]


@given(st.lists(st.integers(1, 50), min_size=2, max_size=4), st.integers(0, 700), st.sampled_from([0, 0.5, 0.99, 1]))
def test_chances_equal_plain_numpy_where_they_are_wanted(sizes, count, share):
    rng = np.random.default_rng(count)
    (weights, biases), features = random_net(sizes, rng), 3 * rng.normal(size=(sizes[0], count))
    wanted, values = rng.random(count) < share, features
    for depth, (layer, bias) in enumerate(zip(weights, biases, strict=True)):
        values = layer @ (values.clip(0) if depth else values) + bias[:, None]
    expected = np.where(wanted, softmax(values, axis=0), np.eye(sizes[-1], 1))
    np.testing.assert_allclose(class_chances(weights, biases, features, wanted), expected, rtol=1e-4, atol=1e-20)


def test_no_chance_is_zero():
    chances = class_chances([np.array([[1e6], [-1e6]])], [np.zeros(2)], np.ones((1, 1)), None)
    assert np.log(chances[:, 0]) == pytest.approx([0, -60], abs=1e-4)


@pytest.mark.parametrize("at", [0, 255, 299])
def test_a_nan_spoils_its_own_vector_only(at):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(7, 300))
    features[6, at] = np.nan
    chances = class_chances(*random_net([7, 9, 5, 3], rng), features, None)
    assert np.array_equal(np.isnan(chances), np.tile(np.arange(300) == at, (3, 1)))


def test_layers_that_do_not_fit_are_refused():
    with pytest.raises(EdgeError, match="do not fit"):
        class_chances(*random_net([7, 3], np.random.default_rng(0)), np.zeros((8, 4)), None)
