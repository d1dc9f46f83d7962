import numpy as np
import pytest

from edge.errors import WrongCallError
from edge.models.tradeoff import Aim, Point, Tradeoff

SCORES = Tradeoff.of(np.array([0.1, 0.2, 0.3, 0.6]), np.array([0.4, 0.7, 0.8, 0.9]))


def test_a_point_counts_what_passes():
    assert SCORES.at(0.5) == Point(0.5, escapes=0.25, false_rejects=0.25, purity=0.75)
    assert SCORES.at(0.5, incoming=0.1).purity == pytest.approx(0.675 / 0.7)


@pytest.mark.parametrize(
    ("purity", "incoming", "threshold"), [(0.99, None, 0.35), (0.8, None, 0.65), (0.99, 0.01, 0.65)]
)
def test_purity_loses_as_few_good_parts_as_it_can(purity, incoming, threshold):
    assert SCORES.threshold_for(Aim(purity=purity, incoming=incoming)) == pytest.approx(threshold)


def test_a_purity_out_of_reach_gets_the_purest_threshold():
    tradeoff = Tradeoff.of(np.array([0.2, 0.3]), np.array([0.1, 0.9]))
    assert tradeoff.threshold_for(Aim(purity=0.99)) == pytest.approx(0.6)


def test_new_good_parts_are_lost_as_asked_with_the_unsure_among_them():
    rng = np.random.default_rng(0)
    thresholds = [Tradeoff.of(rng.random(49), unsure=0.025).threshold_for(Aim(lose=0.1)) for _ in range(500)]
    assert 0.08 < 1 - 0.975 * np.mean(thresholds) <= 0.1


def test_good_parts_alone_give_no_purity():
    tradeoff = Tradeoff.of(np.arange(10.0))
    assert tradeoff.at(7.5) == Point(7.5, None, pytest.approx(0.2), None)
    with pytest.raises(WrongCallError, match="use --lose"):
        tradeoff.threshold_for(Aim(purity=0.9))


def test_a_million_scores_are_kept_in_a_few_thousand():
    tradeoff = Tradeoff.of(np.linspace(0, 1, 10**6))
    assert (len(tradeoff.good), tradeoff.good_count) == (4096, 10**6)
    assert tradeoff.at(0.9).false_rejects == pytest.approx(0.1, abs=0.001)


def test_no_threshold_passes_a_part_that_scores_infinity():
    curve = Tradeoff.of(np.array([0.1, np.inf]), np.array([np.inf])).curve(0.5)
    assert [(point.escapes, point.false_rejects) for point in curve] == [(0, 0.5), (0, 0.5)]
    assert Tradeoff.of(np.array([0.1, np.inf])).threshold_for(Aim(lose=0.01)) == 0.1
    assert Tradeoff.of(np.array([np.inf])).curve(0.5) == [Point(0.5, None, 1, None)]
