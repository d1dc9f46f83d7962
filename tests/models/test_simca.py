import numpy as np
import pytest
from scipy.stats import f
from sklearn.decomposition import PCA

from edge.models.simca import Simca
from tests.synthetic_spectra import synthetic

VALUES = synthetic("plain", 3, 40, 60).spectra.values
TAUGHT, NEW, LABELS = VALUES[::2], VALUES[1::2], np.repeat(np.arange(3), 20)


@pytest.mark.parametrize("level", [0.75, 0.95])
def test_distances_are_the_f_test_of_a_naive_twin(level):
    simca = Simca.by_f_test(TAUGHT, LABELS, level, 0.01)
    for label in range(3):
        members = TAUGHT[label == LABELS]
        count = int((PCA().fit(members).explained_variance_ratio_ >= 0.01).sum())
        plane, free, spare = PCA(count).fit(members), 60 - count, 20 - count - 1
        own, new = (((x - plane.inverse_transform(plane.transform(x))) ** 2).sum(axis=1) for x in (members, NEW))
        ratio = (new / free) / (own.sum() / (spare * free))
        assert simca.components[label] == count
        np.testing.assert_allclose(simca.distances(NEW)[:, label] ** 2, ratio / f.ppf(level, free, spare * free), 1e-6)


def test_residuals_are_those_of_chemotools():
    outliers = pytest.importorskip("chemotools.outliers")
    simca = Simca.by_f_test(TAUGHT, LABELS, 0.75, 0.01)
    oracle = outliers.QResiduals(PCA(simca.components[0]).fit(TAUGHT[:20])).fit(TAUGHT[:20])
    np.testing.assert_allclose(simca.distances(NEW)[:, 0] ** 2 * simca.limits[0], oracle.predict_residuals(NEW), 1e-6)


def test_a_soft_model_sees_what_is_far_out_within_its_plane():
    plane = PCA(1).fit(TAUGHT[:20])
    far = plane.mean_ + 30 * plane.explained_variance_**0.5 * plane.components_
    simca = Simca.soft(TAUGHT, LABELS)
    assert simca.distances(far)[0, 0] > 2 * simca.distances(NEW[:20])[:, 0].max()
