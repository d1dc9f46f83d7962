import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.cluster.vq import vq

from edge.kernels.barrier import barrier_distance
from edge.kernels.jets import MAPS, jets
from edge.kernels.opponents import opponent_planes
from edge.kernels.pooling import pooled, quantiles


def test_the_barrier_along_a_line_is_the_range_passed():
    colours = np.random.default_rng(0).normal(size=(1, 30, 3))
    passed = np.maximum.accumulate(colours, axis=1) - np.minimum.accumulate(colours, axis=1)
    assert barrier_distance(colours, np.arange(30)[None] == 0) == pytest.approx(
        np.linalg.norm(passed, axis=2), abs=1e-5
    )


def test_a_ring_shields_its_inside_until_it_has_a_gap():
    colours, seeds = np.zeros((15, 15, 3)), np.pad(np.zeros((13, 13), bool), 1, constant_values=True)
    colours[3:12, 3:12], colours[4:11, 4:11] = (3, 4, 0), 0
    assert barrier_distance(colours, seeds)[7, 7] == 5
    colours[5, 11] = 0
    assert barrier_distance(colours, seeds)[7, 7] == 0


@given(st.integers(1, 600), st.integers(1, 20), st.integers(1, 9))
def test_pooling_equals_scipy(count, words, length):
    rng = np.random.default_rng(count)
    descriptors, codebook = rng.normal(size=(length, count)), rng.normal(size=(words, length))
    members = vq(descriptors.T, codebook)[0] == np.arange(words)[:, None]
    pool = pooled(2 * descriptors + 1, np.ones(length), np.full(length, 2), codebook)
    assert pool.shares == pytest.approx(members.mean(axis=1))
    assert pool.residuals == pytest.approx(members @ descriptors.T / count - pool.shares[:, None] * codebook, abs=1e-4)
    assert pool.mean == pytest.approx(descriptors.mean(axis=1), abs=1e-4)
    assert pool.covariance == pytest.approx(np.atleast_2d(np.cov(descriptors, bias=True)), abs=1e-4)


def test_quantiles_equal_numpy_to_two_bins():
    rows, shares = np.random.default_rng(0).normal(size=(4, 5000)), [0.01, 0.5, 0.99]
    rows[2], rows[3, 7] = 5, np.nan
    assert quantiles(rows, shares) == pytest.approx(np.quantile(rows, shares, axis=1).T, abs=0.03, nan_ok=True)


def test_opponent_planes_follow_their_formula_and_forget_the_belt():
    bgr = np.random.default_rng(0).integers(60, 200, (37, 45, 3), np.uint8)
    rim = np.pad(np.zeros((21, 29)), 8, constant_values=2)
    colour, inside = opponent_planes(bgr, rim)
    medians = np.quantile(bgr[8:-8:2, 8:-8:2], 0.5, axis=(0, 1), method="lower")
    logs = np.log(bgr / (medians.mean() + 1) + 0.15) - np.log(medians / (medians.mean() + 1) + 0.15)
    assert inside[rim == 0] == pytest.approx(
        logs[rim == 0] @ [[1 / 3, 0, -1], [1 / 3, -1, 0.5], [1 / 3, 1, 0.5]], abs=1e-5
    )
    assert colour[0] == pytest.approx(np.log(medians.mean() + 1))
    bgr[rim > 1] = 255
    assert np.array_equal(opponent_planes(bgr, rim)[1], inside)


def planes(seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(30, 41, 3)), (1, 1.5, 0)).astype(np.float32)


def test_jets_equal_derivatives_from_scipy():
    def filtered(values, down, across):
        return ndimage.correlate(values, np.outer(down, across), mode="mirror")

    blur, slope, bend = np.array([1, 2, 1]) / 4, [-0.5, 0, 0.5], [1, -2, 1]
    light = filtered(planes()[..., 0].astype(float), blur, blur)
    dx, dy = filtered(light, blur, slope), filtered(light, slope, blur)
    dxx, dyy, dxy = filtered(light, blur, bend), filtered(light, bend, blur), filtered(light, slope, slope)
    energy = np.sqrt(ndimage.gaussian_filter(dx**2 + dy**2, 1.6, radius=3)) + 0.002
    bends = np.linalg.eigvalsh(np.moveaxis([[dxx, dxy], [dxy, dyy]], (0, 1), (2, 3)))
    spot = light - ndimage.gaussian_filter(light, 1.6, radius=3)
    expected = {"edge": np.hypot(dx, dy), "valley": bends[..., 1], "ridge": bends[..., 0], "spot": spot}

    inner = np.s_[5:-5, 5:-5]
    rim = np.full((30, 41), 2.0)
    rim[inner] = 0.5
    maps, patterns = jets(planes(), rim, 1)
    for name, values in expected.items():
        assert maps[MAPS.index(name)] == pytest.approx((values / energy)[inner].ravel(), abs=2e-3)
    assert patterns.sum() == 2 * 20 * 31


@pytest.mark.parametrize("change", [np.rot90, np.fliplr])
def test_jets_do_not_change_when_the_picture_is_turned(change):
    rim = np.pad(np.zeros((20, 31)), 5, constant_values=2)
    (maps, patterns), (turned_maps, turned_patterns) = jets(planes(), rim, 1), jets(change(planes()), change(rim), 1)
    assert np.sort(turned_maps) == pytest.approx(np.sort(maps), abs=1e-3)
    assert np.array_equal(turned_patterns, patterns)
