import numpy as np
import pytest
from msgspec import structs

from edge.errors import EdgeError
from edge.inspection.methods import METHODS
from edge.learn.compare import compare_methods
from edge.learn.dataset import Example, read_classes
from edge.learn.protocols import Protocol, splits
from edge.models.neighbours import Neighbours
from edge.picture import Picture
from tests.parts import part

GROUPS = np.repeat(np.arange(20), 2)
LABELS = GROUPS % 2
RAW = METHODS["raw-glcm"]


def drawn(in_test_folder=GROUPS < 0, **protocol):
    return splits(Protocol(**protocol), LABELS, GROUPS, in_test_folder, ["a", "b"])


@pytest.mark.parametrize(
    ("protocol", "count", "taught", "tested"),
    [({"folds": 5}, 5, 32, 8), ({"holdout": 0.4, "repeats": 3}, 3, 24, 16), ({"shots": 3}, 10, 6, 28)],
)
def test_splits_have_their_size_and_keep_copies_together(protocol, count, taught, tested):
    assert len(drawn(**protocol)) == count
    for split in drawn(**protocol):
        assert np.bincount(LABELS[split.taught]).tolist() == [taught // 2] * 2
        assert split.tested.sum() == tested
        assert not set(GROUPS[split.taught]) & set(GROUPS[split.tested])
    assert np.array_equal(drawn(**protocol), drawn(**protocol))
    assert not np.array_equal(drawn(**protocol), drawn(**protocol, seed=1))


def test_a_copy_of_a_picture_in_the_test_folder_is_not_taught():
    [split] = drawn(np.arange(40) >= 31, test_folder=True)
    assert (split.taught.sum(), split.tested.sum()) == (30, 9)


def test_more_shots_than_pictures_are_refused():
    with pytest.raises(EdgeError, match=r"class a has too few .* \(10\); give 11 at least, or fewer --shots"):
        drawn(shots=10)


def test_neither_copies_nor_variations_give_the_answer_away():
    examples = [Example(Picture.from_bgr(part("good", seed)), "ab"[seed % 2]) for seed in range(40)] * 2
    methods = {"varied": structs.replace(RAW, variations=2)}
    comparison = compare_methods(examples, methods, Protocol(folds=5)).comparison
    assert (comparison.copies, comparison.results[0].pictures) == (40, 80)
    assert comparison.results[0].balanced_accuracy < 0.7


def test_features_are_computed_once_for_all_folds_and_classifiers(woven_folder):
    stages = []
    methods = {f"k{k}": structs.replace(RAW, classifier=Neighbours(k=k)) for k in (1, 3)}
    compare_methods(read_classes(woven_folder), methods, Protocol(folds=4), (), lambda *step: stages.append(step))
    assert [step for step in stages if "describing" in step[0] and not step[1]] == [("k1: describing them", 0, 32)]


def test_repeated_tests_of_one_picture_do_not_narrow_the_interval(woven_folder):
    once, often = (
        compare_methods(
            read_classes(woven_folder), {"raw": RAW}, Protocol(folds=4, repeats=repeats)
        ).comparison.results[0]
        for repeats in (1, 5)
    )
    assert (once.balanced_accuracy, once.pictures, often.pictures) == (1, 32, 160)
    assert often.balanced_accuracy_interval == pytest.approx(once.balanced_accuracy_interval)


def test_a_method_that_fails_does_not_lose_the_others(woven_folder):
    class Broken(Neighbours, frozen=True):
        def fitted(self, rows):
            raise ZeroDivisionError("no spread")

    methods = {"broken": structs.replace(RAW, classifier=Broken()), "raw": RAW}
    comparison = compare_methods(read_classes(woven_folder), methods, Protocol(holdout=0.4)).comparison
    assert [result.name for result in comparison.results] == ["raw"]
    assert comparison.errors == ["broken failed, and is left out (ZeroDivisionError: no spread)"]
