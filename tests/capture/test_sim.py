import cv2
import numpy as np
import pytest

from edge.capture.sim.belt import CLASSES, SimulatedBelt
from edge.capture.sim.flaws import paint_crack
from edge.config import SimConfig


def belt(width=416, height=312, **settings):
    return SimulatedBelt(SimConfig(width_px=width, height_px=height, **settings))


def test_a_board_follows_from_seed_and_number():
    pixels = belt(seed=3).board(0).picture.read()
    assert np.array_equal(pixels, next(belt(seed=3).frames()).read())
    assert not np.array_equal(pixels, belt(seed=4).board(0).picture.read())


def test_about_half_are_flawless_and_every_defect_occurs():
    labels = [board.label for board in map(belt().board, range(100))]
    assert set(labels) == set(CLASSES)
    assert 35 <= labels.count("clear") <= 65


def test_the_truth_matches_the_pixels():
    flawed, flawless = belt(defective_share=1), belt(defective_share=0)
    for number in range(25):
        board = flawed.board(number)
        darkening = flawless.board(number).picture.read()[..., 2].astype(int) - board.picture.read()[..., 2]
        unexplained = board.mask.copy()
        assert board.defects
        for defect in board.defects:
            x, y, width, height = defect.box
            marked = board.mask[y : y + height, x : x + width] == CLASSES.index(defect.label)
            assert cv2.boundingRect(marked.astype(np.uint8)) == (0, 0, width, height)
            assert darkening[y : y + height, x : x + width][marked].mean() > 20
            assert defect.area_mm2 == marked.sum()  # at 1 mm to a pixel
            unexplained[y : y + height, x : x + width] = 0
        assert not unexplained.any()
        assert cv2.boundingRect((board.picture.read()[..., 2] > 70).astype(np.uint8)) == board.box


def test_cracks_go_down_to_three_pixels_at_13_megapixels():
    assert belt(4160, 3120).mm_per_pixel == 0.1
    widths = []
    for seed in range(40):
        _, marked = paint_crack(np.random.default_rng(seed), np.full((300, 1600, 3), 200, np.uint8), 0.1)
        assert cv2.connectedComponents(marked.astype(np.uint8))[0] == 2
        widths.append(np.median(marked.sum(axis=0)))
    assert min(widths) == 3


@pytest.mark.parametrize("size", [(64, 64), (4160, 64), (64, 3120), (333, 777)])
def test_any_size(size):
    for board in map(belt(*size, defective_share=1).board, range(20)):
        assert board.picture.size == board.mask.shape[::-1] == size
