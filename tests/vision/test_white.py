import cv2
import numpy as np
import pytest

from edge.inspection.methods import METHODS
from edge.vision.white import WHITE, Light, white_corrected
from tests.parts import part

EVEN = part("good", 0, belt=(WHITE,) * 3)


def badly_lit(bgr):
    y, x = np.mgrid[0:1:128j, 0:1:128j]
    ycrcb = cv2.cvtColor(bgr.astype(np.float32), cv2.COLOR_BGR2YCrCb)
    ycrcb[..., 0] *= 0.9 - 0.5 * (x - 0.4) ** 2 - 0.15 * y
    return cv2.cvtColor(ycrcb + np.float32([0, 7, -9]), cv2.COLOR_YCrCb2BGR).round().clip(0, 255).astype(np.uint8)


def test_uneven_light_and_a_cast_are_undone():
    assert np.abs(badly_lit(EVEN) - EVEN.astype(int)).mean() > 30
    corrected = white_corrected(badly_lit(EVEN))
    assert np.abs(corrected - EVEN.astype(int)).mean() < 1
    background = cv2.cvtColor(corrected[:12], cv2.COLOR_BGR2YCrCb)
    assert background.mean(axis=(0, 1)) == pytest.approx([WHITE, 128, 128], abs=1)


def test_a_neighbour_in_the_margin_is_not_taken_for_a_shadow():
    crowded = cv2.circle(badly_lit(EVEN), (127, 0), 26, (40, 60, 90), -1)
    assert np.abs(white_corrected(crowded) - EVEN.astype(int))[30:].mean() < 1


def test_light_measured_at_one_size_corrects_another():
    light = Light.of(cv2.resize(badly_lit(EVEN), (400, 300)))
    assert np.abs(light.evened(badly_lit(EVEN)) - EVEN.astype(int)).mean() < 1


def test_darkness_stays_dark():
    assert white_corrected(np.full((20, 20, 3), 4, np.uint8)).max() == 10


@pytest.mark.parametrize(("bgr", "white"), [(badly_lit(EVEN), "yes"), (part("good", 0), "no")])
def test_the_acorn_methods_correct_only_on_white(bgr, white):
    method = METHODS["hsv"].adapted([(bgr, 1)])
    assert method.white == white
    assert (method.view(bgr, 1).bgr is bgr) == (white == "no")
