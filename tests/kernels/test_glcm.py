import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from edge.errors import EdgeError
from edge.kernels.glcm import STATISTICS, glcm, glcm_statistics
from tests import naive

GRAY = np.random.default_rng(0).integers(0, 256, (640, 700), np.uint8)
FOUR_DIRECTIONS = [(0, 1), (1, 1), (1, 0), (1, -1)]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    height=st.integers(1, 30),
    width=st.integers(1, 30),
    step=st.sampled_from([1, -1, 2]),
    levels=st.integers(2, 4) | st.integers(2, 256),
    offsets=st.lists(st.tuples(*[st.integers(-2, 2) | st.integers(-35, 35)] * 2), max_size=7),
    masked_share=st.sampled_from([None, 0.3, 1]),
)
def test_counts_what_a_plain_loop_counts(height, width, step, levels, offsets, masked_share):
    gray = GRAY[::step, ::step][3 : 3 + height, 5 : 5 + width]
    gray.setflags(write=False)
    mask = None if masked_share is None else GRAY[-height:, -width:] >= 256 * masked_share
    np.testing.assert_array_equal(glcm(gray, levels, offsets, mask), naive.glcm(gray, levels, offsets, mask))


@pytest.mark.parametrize("levels", [2, 8, 13, 16, 32, 100, 255, 256])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("offsets", [FOUR_DIRECTIONS, [(0, 1)], [(0, 0), (-90, 3), (-90, 3), (7, -300), (639, 0)]])
def test_equals_scikit_image_on_a_large_picture(levels, masked, offsets):
    mask = GRAY[::-1] > 60 if masked else None
    level = GRAY.astype(np.uint16) * levels // 256
    if masked:
        level[~mask] = levels
    for counts, (dy, dx) in zip(glcm(GRAY, levels, offsets, mask), offsets, strict=True):
        expected = graycomatrix(level, [math.hypot(dy, dx)], [math.atan2(dy, dx)], levels + 1)
        np.testing.assert_array_equal(counts, expected[:levels, :levels, 0, 0])


def test_an_offset_beyond_any_picture_counts_nothing():
    assert not glcm(GRAY, 8, [(10**30, 0), (0, -(10**30))]).any()


def test_statistics_agree_with_scikit_image_where_the_definitions_do():
    counts = glcm(np.sort(GRAY[:40, :40]), 8, FOUR_DIRECTIONS)
    ours = dict(zip(STATISTICS, glcm_statistics(counts).T, strict=True))
    for name, theirs in {"contrast": "contrast", "correlation": "correlation", "energy": "ASM"}.items():
        np.testing.assert_allclose(ours[name], graycoprops(counts.transpose(1, 2, 0)[:, :, None], theirs)[0])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([[0, 0, 5], [0, 0, 0], [5, 0, 0]], [4, -1, 0.5, 1, 1 / 3]),
        ([[0, 0], [0, 0.3]], [0, 1, 1, 0, 1]),
        ([[0, 0], [3, 3]], [0.5, 1, 0.5, 1, 0.75]),
        ([[0, 0], [0, 0]], [0, 0, 0, 0, 0]),
    ],
)
def test_statistics_of_small_flat_and_empty_matrices(counts, expected):
    np.testing.assert_allclose(glcm_statistics(np.array(counts)), expected, atol=1e-12)


def test_statistics_keep_leading_axes():
    assert glcm_statistics(np.ones((2, 0, 4, 4))).shape == (2, 0, 5)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((GRAY / 2, 8, [(0, 1)]), "float64"),
        ((GRAY[:0], 8, [(0, 1)]), "one pixel"),
        ((GRAY, 1, [(0, 1)]), "levels"),
        ((GRAY, 257, [(0, 1)]), "levels"),
        ((GRAY, 8, (0, 1)), "offsets"),
        ((GRAY, 8, [(0, 1.5)]), "offsets"),
        ((GRAY, 8, [(0, 1)], GRAY[1:]), "mask"),
    ],
)
def test_names_the_wrong_argument(arguments, named):
    with pytest.raises(EdgeError, match=named):
        glcm(*arguments)


@pytest.mark.parametrize("counts", [np.ones((2, 3)), np.ones(4), -np.ones((2, 2)), np.full((2, 2), np.nan), None])
def test_statistics_refuse_what_is_no_count(counts):
    with pytest.raises(EdgeError, match="glcm_statistics"):
        glcm_statistics(counts)


@pytest.mark.parametrize("width", [698, 699, 700])
@pytest.mark.parametrize("masked", [False, True])
def test_a_lone_offset_counts_each_pair_once(width, masked):
    gray, mask = GRAY[:, :width], (GRAY[::-1, :width] > 40 if masked else None)
    np.testing.assert_array_equal(glcm(gray, 8, [(0, 1)], mask)[0], glcm(gray, 8, FOUR_DIRECTIONS, mask)[0])
