import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy
from sklearn.decomposition import PCA
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edge.inspection.methods import METHODS
from edge.kernels.symmetric import log_vectors
from edge.models.base import Rows, softmax
from edge.models.neighbours import Neighbours
from edge.models.network import Network
from edge.models.prepared import entropies, informative
from edge.models.support_vectors import SupportVectors
from edge.models.verification import Verification

try:
    from pyriemann.geometry.distance import distance_riemann
except ImportError:  # its place in the releases that run on numpy 1.24
    from pyriemann.utils.distance import distance_riemann


def rows_of(vectors, labels):
    count = len(labels)
    vectors, labels = np.float32(vectors), np.array(labels)
    return Rows(vectors, labels, np.arange(count), np.ones(count, bool), labels.max() + 1, (vectors.shape[1],))


def blobs(classes, seed=0):
    labels = np.arange(60) % classes
    return rows_of(
        (np.random.default_rng(seed).normal(size=(60, 5)) + np.eye(5)[labels] * 2) * [1, 2, 3, 4, 50] + 9, labels
    )


def covariances(count, seed):
    samples = np.random.default_rng(seed).normal(size=(count, 5, 8)) * np.arange(1, 6)[:, None]
    return samples @ samples.transpose(0, 2, 1)


@pytest.mark.parametrize(("blight", "right", "count"), [(False, 21, 33), (True, 16, 22)])
def test_leave_one_out_on_the_mahogany_papers_tables(blight, right, count):
    lines = (Path(__file__).parents[1] / "fixtures" / "mahogany-feature-tables.csv").read_text().splitlines()
    header, *table = csv.reader(lines)
    method = METHODS["shape-glcm"]
    assert header[1:] == method.columns()
    table = np.array([line for line in table if line[0].endswith("blight") == blight])
    rows = rows_of(table[:, 1:].astype(float), np.unique(table[:, 0], return_inverse=True)[1])
    found = [method.classifier.fitted(rows[rows.groups != n]).scores(rows.vectors[[n]]).argmax() for n in rows.groups]
    assert ((found == rows.labels).sum(), len(rows)) == (right, count)


def test_the_batik_papers_entropies_keep_energy_and_homogeneity():
    bits = np.array([4.0270, 4.1039, 4.2868, 4.4406])
    assert bits.mean() == pytest.approx(4.2146, abs=5e-5)
    assert [METHODS["glcm-selected"].columns()[at] for at in informative(bits)] == ["energy", "homogeneity"]


def test_selection_is_by_scipys_entropy():
    rng = np.random.default_rng(0)
    vectors = np.c_[rng.exponential(size=200) ** 3, rng.random(200), np.ones(200), rng.normal(size=200)]
    expected = [entropy(np.histogram(column, 32)[0], base=2) for column in vectors.T]
    np.testing.assert_allclose(entropies(vectors, 32), expected)
    taught = Neighbours(select="entropy").fitted(rows_of(vectors, np.arange(200) % 2))
    np.testing.assert_array_equal(taught.embedded(vectors), vectors[:, [1, 3]])


def test_scaling_and_svd_are_scikit_learns():
    rows, new = blobs(3), blobs(3, seed=1).vectors
    scaler = StandardScaler().fit(rows.vectors)
    expected = PCA(3).fit(scaler.transform(rows.vectors)).transform(scaler.transform(new))
    np.testing.assert_allclose(
        pdist(Neighbours(scale=True, svd=3).fitted(rows).embedded(new)), pdist(expected), atol=1e-4
    )


@pytest.mark.parametrize("k", [1, 3, 5, 7, 9, 11])
def test_neighbours_vote_as_scikit_learns(k):
    rows, new = blobs(2), blobs(2, seed=1).vectors
    expected = KNeighborsClassifier(k).fit(rows.vectors, rows.labels).predict(new)
    np.testing.assert_array_equal(Neighbours(k=k).fitted(rows).scores(new).argmax(axis=1), expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_exported_svm_is_scikit_learns(classes):
    rows, new = blobs(classes), blobs(classes, seed=1).vectors
    scaler = StandardScaler().fit(rows.vectors)
    machines = OneVsRestClassifier(SVC(C=10, class_weight="balanced")).fit(scaler.transform(rows.vectors), rows.labels)
    expected = machines.decision_function(scaler.transform(new))
    found = SupportVectors().fitted(rows).scores(new)
    np.testing.assert_allclose(found[:, 1] if classes == 2 else found, expected, atol=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 3])
def test_the_exported_net_is_scikit_learns(classes):
    rows, new = blobs(classes), blobs(classes, seed=1).vectors
    rows = rows[np.argsort(rows.labels, kind="stable")]
    taught = Network().fitted(rows)
    net = MLPClassifier((8,), "tanh", solver="lbfgs", alpha=1, random_state=0)
    expected = net.fit(np.float64(taught.embedded(rows.vectors)), rows.labels).predict_proba(taught.embedded(new))
    np.testing.assert_allclose(softmax(taught.scores(new)), expected, atol=1e-5)


@pytest.mark.parametrize("k", [1, 5])
def test_forstner_neighbours_are_pyriemanns(k):
    known, new, labels = covariances(40, 0), covariances(25, 1), np.arange(40) % 2
    distances = np.array([[distance_riemann(one, other) for other in known] for one in new])
    taught = Neighbours(metric="forstner", k=k).fitted(rows_of(log_vectors(known), labels))
    np.testing.assert_allclose(taught.distances(log_vectors(new), log_vectors(known)), distances, rtol=1e-6)
    expected = labels[np.argsort(distances, axis=1)[:, :k]].mean(axis=1) > 0.5
    np.testing.assert_array_equal(taught.scores(log_vectors(new)).argmax(axis=1), expected)


@pytest.mark.parametrize("metric", ["euclidean", "forstner"])
def test_verification_counts_the_share_of_each_class_that_accepts(metric):
    matrices, labels = covariances(50, 0), np.arange(30) % 3 // 2
    vectors = log_vectors(matrices)
    apart = cdist(vectors, vectors)
    if metric == "forstner":
        apart = np.array([[distance_riemann(one, other) for other in matrices] for one in matrices])
    limits = [np.quantile(apart[n, :30][(labels == labels[n]) & (np.arange(30) != n)], 0.25) for n in range(30)]
    expected = np.transpose([(apart[30:, :30] <= limits)[:, labels == label].mean(axis=1) for label in (0, 1)])
    taught = Verification(metric=metric).fitted(rows_of(vectors[:30], labels))
    scores = taught.scores(vectors[30:])
    np.testing.assert_allclose(scores, expected, atol=0.002)
    assert [taught.recognises(each) for each in scores] == expected.any(axis=1).tolist()
    assert not taught.recognises(taught.scores(log_vectors(1000 * matrices[:1]))[0])


@pytest.mark.parametrize("kind", [Neighbours, Verification, Network, SupportVectors])
def test_a_class_that_a_fold_lacks_never_wins(kind):
    rows = blobs(3)
    found = kind().fitted(rows[rows.labels != 1]).scores(rows.vectors)
    assert set(found.argmax(axis=1)) == {0, 2}


@pytest.mark.parametrize("kind", [Neighbours, Verification, Network, SupportVectors])
def test_features_that_never_vary_give_numbers(kind):
    rows = rows_of(np.ones((8, 3)), np.arange(8) % 2)
    assert np.isfinite(kind(select="entropy", scale=True, svd=9).fitted(rows).scores(rows.vectors)).all()
