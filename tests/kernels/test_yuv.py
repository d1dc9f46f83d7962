import gc
import tracemalloc
import weakref

import cv2
import numpy as np
import pytest

from edge.errors import EdgeError
from edge.kernels.yuv_convert import convert
from edge.kernels.yuv_reduce import reduce_and_convert
from edge.picture import Picture
from tests.frames import camera_frame

LAYOUTS = ["yuv420", "yuyv"]
NOISE = np.random.default_rng(1).integers(0, 256, (86, 1100, 3))
BOXES = [(0, 0, 1100, 86), (1, 1, 1099, 85), (7, 2, 64, 33), (2, 5, 91, 48), (1099, 85, 1, 1), (3, 4, 2, 1)]


def block_means(pixels, factor):
    for axis in (0, 1):
        starts = np.arange(0, pixels.shape[axis], factor)
        counts = np.diff(starts, append=pixels.shape[axis]).reshape(-1, *[1] * (2 - axis))
        pixels = np.add.reduceat(pixels, starts, axis) / counts
    return pixels


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("full_range", [True, False])
@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_any_box_and_factor_is_the_rounded_average_of_the_float_colours(layout, full_range, matrix):
    picture, exact = camera_frame(NOISE, layout, full_range, matrix)
    for x, y, width, height in BOXES:
        for factor in (*range(1, 19), 26, 257):
            expected = block_means(exact[y : y + height, x : x + width], factor).clip(0, 255)
            found = picture.read(factor, (x, y, width, height))
            assert found.shape == expected.shape
            assert np.abs(found - expected).max() < (0.68 if factor == 1 else 0.501)


@pytest.mark.parametrize("factor", [1, 2, 7, 16, 17, 257, 300])
@pytest.mark.parametrize(("byte", "bgr"), [(255, (255, 125, 255)), (0, (0, 136, 0))])
def test_the_most_extreme_bytes_saturate_and_do_not_overflow(factor, byte, bgr):
    picture = Picture.from_yuv420(np.full((900, 600), byte, np.uint8), (600, 600), full_range=False)
    assert (picture.read(factor) == bgr).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shrink", [0.5, 1.01, 1.5, 1.99, 2.5, 6.3])
def test_a_fractional_shrink_gives_what_bgr_does(layout, shrink):
    picture, exact = camera_frame(NOISE // 3 + 80, layout)
    for box in BOXES:
        expected = Picture.from_bgr(exact.round().astype(np.uint8)).read(shrink, box)
        assert cv2.absdiff(picture.read(shrink, box), expected).max() <= 1 + (shrink < 2)


@pytest.mark.parametrize("shrink", [1.5, 2, 5])
def test_no_full_size_copy_is_made(shrink):
    picture = Picture.from_yuv420(np.zeros((1500, 1024), np.uint8), (1000, 1000), full_range=True)
    picture.read(shrink)
    tracemalloc.start()
    small = picture.read(shrink)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < small.nbytes + 500_000


@pytest.mark.parametrize("wrap", [Picture.from_yuv420, Picture.from_yuyv])
def test_the_buffer_is_read_in_place_and_freed_with_the_picture(wrap):
    buffer = np.zeros((24, 64), np.uint8)
    picture = wrap(buffer, (16, 16 if wrap == Picture.from_yuv420 else 24), full_range=True)
    buffer[:] = 128
    gc.disable()
    try:
        results, alive = [picture.read(shrink) for shrink in (1, 1.5, 2)], weakref.ref(buffer)
        del buffer, picture
        assert alive() is None
    finally:
        gc.enable()
    assert all((result == 128).all() for result in results)


def test_every_buffer_and_box_shares_one_compiled_layout():
    wide = np.zeros((12, 40), np.uint8)
    for picture in (
        camera_frame(NOISE, "yuv420")[0],
        Picture.from_yuv420(wide, (8, 8), full_range=True),
        Picture.from_yuyv(wide[:, :16], np.array([8, 12]), full_range=False),
    ):
        picture.read(1, tuple(np.int32([1, 1, 4, 4])))
        picture.read(2.0)
    assert len(convert.signatures) == len(reduce_and_convert.signatures) == 1


@pytest.mark.parametrize(
    ("shape", "size", "cause"),
    [
        ((12, 8), (10, 8), r"give uint8 \[12, 10 or more\]"),
        ((8, 8), (8, 8), r"give uint8 \[12, 8 or more\]"),
        ((12, 8, 1), (8, 8), "the buffer is"),
        ((12, 9), (8, 8), "stride is 9"),
        ((12, 8), (7, 8), "width is 7"),
        ((0, 8), (8, 0), "height is 0"),
    ],
)
def test_a_buffer_that_does_not_fit_its_size_is_refused(shape, size, cause):
    with pytest.raises(EdgeError, match=f"camera: .*{cause}"):
        Picture.from_yuv420(np.zeros(shape, np.uint8), size, full_range=True)


@pytest.mark.parametrize("box", [(-1, 0, 4, 4), (0, 86, 4, 4), (0, 0, 0, 4)])
def test_a_box_outside_the_buffer_is_refused(box):
    with pytest.raises(EdgeError, match="box"):
        camera_frame(NOISE, "yuv420")[0].read(2, box)
