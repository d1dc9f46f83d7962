import numpy as np
import pytest

from edge.kernels.variation import coarse_spread


@pytest.mark.parametrize(("height", "width"), [(1, 1), (90, 400), (128, 128), (401, 333)])
def test_the_spread_equals_plain_numpy_also_on_a_crop(height, width):
    bgr = np.random.default_rng(0).integers(0, (99, 256, 30), (height + 2, width + 5, 3), np.uint8)[2:, 5:]
    rows, columns = (np.linspace(0, side, min(side, 128), endpoint=False).astype(int) for side in (height, width))
    samples = bgr[rows][:, columns]
    if min(height, width) >= 128:
        samples = samples.reshape(32, 4, 32, 4, 3).mean(axis=(1, 3)).round()
    assert coarse_spread(bgr) == pytest.approx(samples.std(axis=(0, 1)).max())


def test_a_flat_picture_has_no_spread():
    assert coarse_spread(np.full((300, 200, 3), 201, np.uint8)) == 0
