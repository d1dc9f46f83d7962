import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from edge.errors import EdgeError
from edge.kernels.regions import largest_region
from tests import naive


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    height=st.integers(1, 40),
    width=st.integers(1, 20) | st.sampled_from([63, 64, 65, 127, 128, 200]),
    density=st.sampled_from([0.05, 0.2, 0.4, 0.5, 0.7, 1]),
    seed=st.integers(0, 999),
)
def test_agrees_with_scipy_and_opencv(height, width, density, seed):
    mask = np.random.default_rng(seed).random((height, width)) < density
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    region = largest_region(mask)
    if count == 0:
        assert region is None
        return
    expected = (labels == 1 + np.bincount(labels.ravel())[1:].argmax()).astype(np.uint8)
    (contour,), _ = cv2.findContours(expected, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    assert region.area == expected.sum()
    assert region.box == cv2.boundingRect(contour)
    assert region.perimeter == pytest.approx(cv2.arcLength(contour, closed=True))
    assert region.eccentricity == pytest.approx(naive.eccentricity(expected), abs=1e-6)


def test_a_hole_lessens_the_area_but_adds_no_perimeter():
    ring = np.ones((5, 5), bool)
    ring[2, 2] = False
    assert largest_region(ring) == (24, 16, pytest.approx(0, abs=1e-6), (0, 0, 5, 5))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int32, np.float32])
def test_takes_any_numeric_type_and_layout(dtype):
    mask = np.random.default_rng(0).integers(0, 2, (30, 140)) * 6
    view = mask.astype(dtype).T[::-2]
    view.setflags(write=False)
    assert largest_region(view) == largest_region(np.ascontiguousarray(mask.T[::-2] > 0))


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (5, 0), (3, 3)])
def test_an_empty_mask_has_no_region(shape):
    assert largest_region(np.zeros(shape, bool)) is None


@pytest.mark.parametrize("mask", [None, np.ones(3), np.ones((3, 3, 3)), np.broadcast_to(True, (50_000, 50_000))])
def test_refuses_what_is_no_mask(mask):
    with pytest.raises(EdgeError, match="mask"):
        largest_region(mask)
