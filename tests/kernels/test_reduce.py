import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import EdgeError
from edge.kernels.reduce import reduce
from tests import naive

FRAME = np.random.default_rng(0).integers(0, 256, (700, 900, 3), np.uint8)
FRAME.setflags(write=False)


@pytest.mark.parametrize("factor", [*range(1, 19), 26, 100, 257, 258, 300])
@pytest.mark.parametrize("picture", [FRAME, FRAME[..., 0], np.full_like(FRAME, 255)], ids=["bgr", "grey", "white"])
def test_gives_opencvs_bytes_where_the_size_divides(factor, picture):
    rows, columns = 690 // factor, 890 // factor
    crop = picture[3 : 3 + rows * factor, 7 : 7 + columns * factor]
    np.testing.assert_array_equal(reduce(crop, factor), cv2.resize(crop, (columns, rows), interpolation=cv2.INTER_AREA))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    height=st.integers(1, 45),
    width=st.integers(1, 45),
    factor=st.integers(1, 20) | st.just(1000),
    source=st.sampled_from(range(5)),
)
def test_edge_blocks_average_what_they_have_in_any_layout(height, width, factor, source):
    repeated_row = np.broadcast_to(FRAME[0], FRAME.shape)
    crop = (FRAME, FRAME[::-1], FRAME[:, ::2, ::-1], FRAME[..., 1].copy(), repeated_row)[source][-height:, -width:]
    np.testing.assert_allclose(reduce(crop, factor), naive.reduce(crop, factor), rtol=0, atol=0.5001)


def test_a_crop_is_not_copied():
    crop = FRAME[10:690, 10:890]
    reduce(crop, 10)
    tracemalloc.start()
    reduce(crop, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < crop.size / 10


@pytest.mark.parametrize(
    ("pixels", "factor", "named"),
    [
        (FRAME, 0, "factor"),
        (FRAME, 2.5, "factor"),
        (FRAME[:0], 2, "one pixel"),
        (FRAME[..., :2], 2, "BGR"),
        ([1], 2, "list"),
    ],
)
def test_names_the_wrong_argument(pixels, factor, named):
    with pytest.raises(EdgeError, match=named):
        reduce(pixels, factor)
