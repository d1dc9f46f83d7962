import pytest

from edge.bench import frames
from edge.bench.cases import NAMES, PAPERS, SPECTRUM, case_of, timed_frame
from edge.bench.stages import STAGES
from edge.bench.worker import prepare

SIZE = "0.3 MP"


def test_inputs_have_the_same_bytes_on_every_machine():
    assert [frames.checksum(timed_frame(size)) for size in frames.SIZES] == [
        "fbec6e52e83f",
        "11a088b05841",
        "5eb2ab977374",
    ]
    assert frames.checksum(frames.spectra(range(1000, 1001)).spectra.values) == "37840a0930fa"


@pytest.mark.parametrize("name", NAMES)
def test_each_case_repeats_its_answer_and_its_peers_run(name, tmp_path):
    prepare(name, SIZE, tmp_path)
    case, _ = case_of(name, SIZE, tmp_path)
    answer = case.answer(case.ours())
    assert answer.agrees_with(case.answer(case.ours()))
    assert all(peer() is not None for peer in case.peers.values())
    assert case.peers or name not in PAPERS
    # A verdict that gave up early would be timed as fast.
    expected = {"classify": "reject knotty", "locate": "reject", "anomaly": "reject anomaly", SPECTRUM: "pass class 0"}
    assert answer.text.startswith(expected.get(name, ""))


def test_locate_finds_both_knots_at_every_size(tmp_path):
    prepare("locate", SIZE, tmp_path)
    for size in frames.SIZES:
        verdict = case_of("locate", size, tmp_path)[0].ours()
        assert (verdict.outcome, len(verdict.defects)) == ("reject", 2)


@pytest.mark.parametrize("name", ["reduce", "glcm", "kmeans", "region", "yuv420"])
def test_another_picture_gives_another_answer(name):
    one, two = (STAGES[name](frames.board(number, (640, 480), knots=3 * number)) for number in (0, 1))
    assert not one.answer(one.ours()).agrees_with(two.answer(two.ours()))
