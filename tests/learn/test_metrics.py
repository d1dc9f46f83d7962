import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from edge.learn.metrics import Rate, confusion_matrix, label_scores


def test_scores_equal_scikit_learn():
    rng = np.random.default_rng(0)
    truths = rng.choice(list("abc"), 200, p=[0.6, 0.3, 0.1])
    labels = np.where(rng.random(200) < 0.7, truths, rng.choice(list("abc"), 200))
    scores = label_scores("abc", confusion_matrix("abc", truths, labels))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truths, labels))
    ours = [(each.precision.share, each.recall.share, each.f1) for each in scores.per_class.values()]
    assert np.transpose(ours) == pytest.approx(np.array(metrics.precision_recall_fscore_support(truths, labels)[:3]))


@pytest.mark.parametrize(("count", "of"), [(0, 10), (20, 21), (50, 50)])
def test_intervals_equal_scipy(count, of):
    assert Rate.counting(count, of).interval == pytest.approx(
        binomtest(count, of).proportion_ci(method="wilson"), abs=1e-6
    )


def test_the_acorn_papers_table_follows_from_its_counts():
    scores = label_scores(["healthy", "spoiled"], np.array([[51, 12, 0], [14, 83, 0]]))
    healthy = scores.per_class["healthy"]
    figures = (healthy.recall.share, healthy.specificity.share, healthy.precision.share, scores.accuracy)
    assert figures == pytest.approx((0.810, 0.856, 0.785, 0.838), abs=0.00051)
