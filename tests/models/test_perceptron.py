import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from edge.models.perceptron import Perceptron, gradients


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    shapes, inputs, labels = (
        [(3, 5), (5, 4), (4, 2), (5,), (4,), (2,)],
        rng.normal(size=(9, 3)),
        rng.integers(2, size=9),
    )
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def unpacked(flat):
        arrays = [piece.reshape(shape) for piece, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
        return arrays[:3], arrays[3:]

    def loss(flat):
        (first, second, third), biases = unpacked(flat)
        hidden = ((inputs @ first + biases[0]).clip(0) @ second + biases[1]).clip(0)
        return -log_softmax(hidden @ third + biases[2], axis=1)[np.arange(9), labels].mean()

    flat = rng.normal(size=ends[-1])
    ours = np.concatenate(gradients(*unpacked(flat), inputs, labels), axis=None)
    assert ours == pytest.approx(approx_fprime(flat, loss), abs=1e-5)


def test_it_learns_what_no_line_can_part_whatever_the_features_scale():
    points = np.random.default_rng(0).normal(size=(6000, 2))
    labels, vectors = (points.prod(axis=1) > 0).astype(int), (points * (100, 0.1) + (500, -3)).astype(np.float32)
    net = Perceptron.fit(vectors, labels, 2, steps=400, noise=0.05, rows=np.arange(3000))
    assert (net.probabilities(vectors[3000:].T).argmax(axis=0) == labels[3000:]).mean() > 0.96
