import cv2
import numpy as np
import pytest

from edge.picture import Picture
from edge.vision.cutout import CLUMP, CUT_BY_RIM
from edge.vision.split import split_parts

BEAN = (90, 150, 180)


def belt(colour=(40, 40, 40), size=(600, 800)):
    noise = np.random.default_rng(0).normal(0, 2, (*size, 3))
    return (colour + noise).clip(0, 255).astype(np.uint8)


def seeds(bgr, centres, colour=BEAN, axes=(30, 20)):
    for centre in centres:
        cv2.ellipse(bgr, centre, axes, 0, 0, 360, colour, cv2.FILLED)
    return bgr


def centres_of(cutouts):
    return np.array([(x + width / 2, y + height / 2) for x, y, width, height in (each.box for each in cutouts)])


GRID = [(100 + 120 * column, 100 + 100 * row + 7 * (column % 2)) for row in range(5) for column in range(6)]


@pytest.mark.parametrize(
    ("ground", "colour"), [((40, 40, 40), BEAN), ((30, 30, 30), (34, 46, 54)), ((225, 220, 220), (60, 70, 80))]
)
def test_seeds_are_found_in_reading_order_under_uneven_light(ground, colour):
    light = np.linspace(0.55, 1, 800)[None, :, None] * np.linspace(1, 0.85, 600)[:, None, None]
    cutouts = split_parts(Picture.from_bgr((seeds(belt(ground), GRID, colour) * light).astype(np.uint8)))
    assert centres_of(cutouts) == pytest.approx(np.array(GRID), abs=3)
    assert {each.doubt for each in cutouts} == {None}


@pytest.mark.parametrize("size", [(600, 800), (1, 1), (3, 900)])
def test_an_empty_belt_has_no_parts(size):
    assert split_parts(Picture.from_bgr(belt(size=size))) == []


def test_touching_seeds_are_cut_apart_and_painted_out_of_each_other():
    bgr = seeds(seeds(belt(), [(200, 200)]), [(259, 200), (259, 239)], (40, 40, 220))
    before = bgr.copy()
    cutouts = split_parts(Picture.from_bgr(bgr, "handful.png", 0.1))
    assert centres_of(cutouts) == pytest.approx(np.array([(200, 200), (259, 200), (259, 239)]), abs=4)
    first = cutouts[0]
    crop = first.picture.read()
    assert (first.picture.source, first.picture.mm_per_pixel) == ("handful.png", 0.1)
    assert tuple(crop[200 - first.origin[1], 200 - first.origin[0]]) == BEAN
    assert crop[200 - first.origin[1], -2] == pytest.approx((40, 40, 40), abs=4)
    assert np.array_equal(bgr, before)


def test_a_clump_and_a_part_at_the_rim_are_doubted():
    bgr = seeds(belt(), [*GRID[:6], (300, 400), (790, 500)])
    seeds(bgr, [(318, 418)], axes=(20, 36))
    assert [each.doubt for each in split_parts(Picture.from_bgr(bgr))] == [None] * 6 + [CLUMP, CUT_BY_RIM]


def test_a_crack_and_dark_knots_leave_a_large_part_whole():
    bgr = belt()
    bgr[60:540, 50:750] = BEAN
    bgr[:, 400:408] = 40
    seeds(bgr, [(200, 300), (600, 70)], (40, 40, 40))
    (board,) = split_parts(Picture.from_bgr(bgr))
    assert (board.box, board.doubt) == ((50, 60, 700, 480), None)


def test_a_belt_between_bright_rails_is_no_part():
    bgr = seeds(belt((50, 110, 20)), [(300, 300)])
    bgr[:120] = bgr[-120:] = 190
    assert centres_of(split_parts(Picture.from_bgr(bgr))) == pytest.approx(np.array([(300, 300)]), abs=3)
