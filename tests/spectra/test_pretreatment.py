import numpy as np
import pytest
from scipy.signal import savgol_filter
from scipy.stats import zscore

from edge.spectra.pretreatment import Pretreatment

VALUES = np.random.default_rng(0).random((7, 41))


@pytest.mark.parametrize("snv", [False, True])
@pytest.mark.parametrize(("window", "order", "derivative"), [(21, 2, 2), (3, 2, 1), (9, 3, 0), (41, 4, 3)])
def test_matches_scipy_and_folds_into_a_matrix(snv, window, order, derivative):
    steps = Pretreatment(snv=snv, window=window, order=order, derivative=derivative)
    expected = savgol_filter(zscore(VALUES, axis=1, ddof=1) if snv else VALUES, window, order, derivative)
    np.testing.assert_allclose(steps.applied(VALUES), expected, atol=1e-9)
    spread = VALUES.std(axis=1, ddof=1, keepdims=True) if snv else 1
    np.testing.assert_allclose(VALUES @ steps.folded(np.eye(41)) / spread, expected, atol=1e-9)


def test_a_missing_value_stays_in_its_row():
    values = VALUES.copy()
    values[3, [0, -1]] = np.nan
    assert np.isnan(Pretreatment(window=21).applied(values)).any(axis=1).tolist() == [row == 3 for row in range(7)]
