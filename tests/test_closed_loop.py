import pytest

from benchmarks.closed_loop import FAULTS, Loop, conveyor_config
from benchmarks.line import seed_inspector
from edge.config import SimConfig


def seeds(parts):
    return SimConfig(scene="seeds", parts=parts, defective_share=0.2, stop_every_s=4, stop_for_s=1.5)


@pytest.fixture(scope="module")
def inspector():
    return seed_inspector(seeds(1), examples=60)


def test_each_seed_has_one_verdict_and_the_right_ones_are_ejected(inspector):
    score = Loop(seeds(120), inspector, conveyor_config(12, 500)).run()
    assert score["with one verdict"] == 120
    assert score["defective"] > 10
    assert (
        score["defective and through"]
        == score["through, though not inspected"]
        == score["through, though rejected"]
        == 0
    )
    assert score["passed, but ejected beyond a pulse's reach"] == 0
    assert score["ejected"] < 60


@pytest.mark.parametrize("fault", FAULTS)
def test_no_uninspected_seed_passes_whatever_fails_and_the_line_recovers(inspector, fault):
    score = Loop(seeds(130), inspector, conveyor_config(12, 500), [(2.5, 2.8, fault), (5, 7.5, fault)]).run()
    assert (
        score["defective and through"]
        == score["through, though not inspected"]
        == score["through, though rejected"]
        == 0
    )
    assert score["ejected"] < 125


def test_the_loop_notices_a_gate_that_is_not_where_the_conveyor_thinks(inspector):
    loop = Loop(seeds(60), inspector, conveyor_config(12, 500))
    loop.gate_error_mm = 40
    assert loop.run()["defective and through"] > 0
