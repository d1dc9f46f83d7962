import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from edge.errors import EdgeError
from edge.picture import Picture
from tests.frames import camera_frame

BGR = np.random.default_rng(2).integers(0, 256, (240, 330, 3), np.uint8)
LIGHT = np.random.default_rng(3).uniform(1.2, 1.6, (6, 8, 3)).astype(np.float32)


@pytest.mark.parametrize("layout", ["bgr", "yuv420"])
@pytest.mark.parametrize("shrink", [0.5, 1, 1.5, 2, 5, 6.3, 50])
@pytest.mark.parametrize("box", [(0, 0, 300, 200), (131, 77, 199, 163), (329, 0, 1, 1)])
def test_light_is_interpolated_at_each_pixel_centre(layout, shrink, box):
    picture = Picture.from_bgr(BGR) if layout == "bgr" else camera_frame(BGR, layout)[0]
    plain = picture.read(shrink, box).copy()
    picture.light = LIGHT
    centres = [(np.arange(cells) + 0.5) * side / cells for cells, side in ((6, 240), (8, 330))]
    y, x = (
        start + (np.arange(count) + 0.5) * (shrink if shrink % 1 == 0 else side / count)
        for start, side, count in zip(box[1::-1], box[:1:-1], plain.shape[:2], strict=True)
    )
    gains = RegularGridInterpolator(centres, LIGHT.astype(float), bounds_error=False, fill_value=None)
    expected = (plain * gains(tuple(np.meshgrid(y, x, indexing="ij")))).clip(0, 255)
    inside = np.ix_(y < 240, x < 330)
    assert np.abs(picture.read(shrink, box) - expected)[inside].max(initial=0) < 0.7


@pytest.mark.parametrize(("gain", "expected"), [(1, BGR), (-1, 0), (1000, np.minimum(BGR * 8.0, 255))])
def test_an_even_gain_is_exact_and_leaves_the_source_alone(gain, expected):
    picture = Picture.from_bgr(source := BGR.copy())
    picture.light = np.full((1, 1, 3), gain, np.float32)
    assert (picture.read() == expected).all()
    assert np.array_equal(source, BGR)
    assert not np.shares_memory(picture.read(), source)


@pytest.mark.parametrize("light", [LIGHT * np.nan, LIGHT[..., 0], LIGHT[:0]])
def test_a_bad_grid_is_refused(light):
    picture = Picture.from_bgr(BGR)
    picture.light = light
    with pytest.raises(EdgeError, match="the grid is"):
        picture.read(2)
