import cv2
import numpy as np
import pytest

from edge.learn.copies import copy_groups, signature
from tests.parts import part


def groups_of(pictures):
    return copy_groups([signature(np.ascontiguousarray(bgr)) for bgr in pictures]).tolist()


@pytest.mark.parametrize(
    "copied",
    [
        np.copy,
        np.fliplr,
        np.rot90,
        lambda bgr: cv2.imdecode(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR),
        lambda bgr: cv2.resize(np.rot90(bgr, 3), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    ],
)
def test_a_copy_joins_its_original(copied):
    originals = [part("spotted", seed)[:, 10:] for seed in range(5)]
    assert groups_of([*originals, copied(originals[3])]) == [0, 1, 2, 3, 4, 3]


def test_similar_parts_and_plain_surfaces_stay_apart():
    plain = np.random.default_rng(0).normal(128, 3, (50, 64, 64, 1)).astype(np.uint8).repeat(3, axis=3)
    assert groups_of([*(part("good", seed) for seed in range(100)), *plain]) == list(range(150))


def test_small_parts_on_one_patterned_backdrop_stay_apart():
    backdrop = cv2.resize(np.random.default_rng(0).integers(80, 120, (32, 32, 3), np.uint8), (256, 256))
    assert groups_of([cv2.circle(backdrop.copy(), (x, 99), 6, (200, 200, 200), -1) for x in (90, 130)]) == [0, 1]


def test_many_exact_copies_do_not_hide_a_flipped_one():
    assert groups_of([part("spotted", 0)] * 20 + [np.flipud(part("spotted", 0))] * 20) == [0] * 40
