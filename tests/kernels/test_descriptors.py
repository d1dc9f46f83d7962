import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.cluster.vq import vq

from edge.kernels.barrier import barrier_distance
from edge.kernels.jets import MAPS, jets
from edge.kernels.textons import pool_by_word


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


@given(st.integers(1, 300), st.integers(1, 20), st.integers(1, 9))
def test_pooling_equals_scipy(count, words, length):
    rng = np.random.default_rng(count)
    descriptors, codebook = rng.normal(size=(length, count)), rng.normal(size=(words, length))
    members = vq(descriptors.T, codebook)[0] == np.arange(words)[:, None]
    counts, sums = pool_by_word(descriptors, codebook)
    assert np.array_equal(counts, members.sum(axis=1))
    assert sums == pytest.approx(members @ descriptors.T, abs=1e-3)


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
