import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from edge.errors import EdgeError
from edge.kernels.cells import MEASURES, bends_at, cell_measures


@given(st.integers(1, 6), st.integers(1, 20))
def test_measures_equal_plain_numpy(rows, columns):
    planes = np.random.default_rng(rows).normal(size=(4 * rows, 4 * columns, 3))
    light = np.pad(planes[..., 0], 2, "edge")

    def moved(down=0, across=0):
        return np.roll(light, (-down, -across), (0, 1))[2:-2, 2:-2].reshape(rows, 4, columns, 4)

    dx, dy, mean = moved(0, 1) - moved(0, -1), moved(1) - moved(-1), moved().mean(axis=(1, 3))
    colours = planes.reshape(rows, 4, columns, 4, 3).mean(axis=(1, 3))
    sides = np.minimum(moved(0, -2).mean(axis=1), moved(0, 2).mean(axis=1))
    expected = {
        "light": mean,
        "red": colours[..., 1],
        "yellow": colours[..., 2],
        "darkest": mean - moved().min(axis=(1, 3)),
        "across": np.abs(dx).mean(axis=(1, 3)),
        "down": np.abs(dy).mean(axis=(1, 3)),
        "lightest": moved().max(axis=(1, 3)) - mean,
        "slant": (dx * dy).mean(axis=(1, 3)),
        "upright_line": (sides - moved().mean(axis=1)).max(axis=2),
        "level_line": (np.minimum(moved(-2), moved(2)) - moved()).mean(axis=3).max(axis=1),
    }
    assert cell_measures(planes) == pytest.approx(np.array([expected[name] for name in MEASURES]), abs=1e-5)


def test_part_of_a_cell_is_refused():
    with pytest.raises(EdgeError, match="multiples of 4"):
        cell_measures(np.zeros((8, 9, 3)))


def test_bends_equal_scipy_and_stay_inside_the_picture():
    planes = np.random.default_rng(0).normal(size=(40, 40, 3))
    smooth = ndimage.uniform_filter(planes[..., 0], 3)
    bends = bends_at(planes, np.array([(4, 5), (0, 0), (99, -99)]), 6)
    expected = [smooth[12, 22] + smooth[24, 22], smooth[18, 16] + smooth[18, 28]] - 2 * smooth[18, 22]
    assert bends[:, 0] == pytest.approx(np.abs(expected), abs=1e-5)
    assert np.isfinite(bends).all()
