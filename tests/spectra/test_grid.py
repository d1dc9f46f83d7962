import numpy as np
import pytest

from edge.errors import EdgeError
from edge.spectra.grid import resampled
from edge.spectra.spectrum import Spectra

GRID = np.arange(1000.0, 1501, 10)


def spectra(grid, values):
    values = np.atleast_2d(values)
    return Spectra(grid, values, ["a"] * len(values))


def test_the_same_grid_is_not_copied():
    given = spectra(GRID, np.ones(len(GRID)))
    assert resampled(given, GRID.copy()) is given.values


@pytest.mark.parametrize(
    "grid", [np.arange(993.0, 1530, 17), GRID + np.linspace(-0.1, 0.1, 51), np.arange(900.0, 1600, 10)]
)
def test_a_grid_that_is_no_finer_is_interpolated(grid):
    values = np.random.default_rng(0).random((300, len(grid)))
    expected = np.array([np.interp(GRID, grid, row) for row in values])
    assert resampled(spectra(grid, values), GRID) == pytest.approx(expected, abs=1e-12)


def test_a_finer_grid_is_averaged_and_not_aliased():
    grid = np.arange(900, 1600, 0.5)
    ripple = np.cos(2 * np.pi * grid / 5)  # 1 at every point of GRID
    assert np.abs(resampled(spectra(grid, ripple), GRID)).max() < 0.01


def test_a_slope_stays_true_to_the_ends_of_an_uneven_grid():
    grid = 1e7 / np.linspace(1e4, 1e7 / 1500, 777)
    assert resampled(spectra(grid, 3 * grid), GRID)[0] == pytest.approx(3 * GRID, rel=1e-12)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (GRID[1:], "1010 to 1500"),
        (GRID[:-1], "1000 to 1490"),
        (np.r_[GRID[:10], GRID[30:]], "nothing from 1090 to 1300"),
    ],
)
def test_a_grid_that_does_not_cover_is_refused(grid, cause):
    with pytest.raises(EdgeError, match=f"{cause} nm, but 1000 to 1500 nm"):
        resampled(spectra(grid, grid), GRID)


def test_a_band_left_out_of_both_grids_is_no_gap():
    wanted = np.r_[GRID[:10], GRID[30:]]
    grid = np.r_[995, wanted]
    assert resampled(spectra(grid, grid), wanted)[0] == pytest.approx(wanted)
