import cv2
import numpy as np
import pytest

from edge.vision.proportions import is_whole, proportions


@pytest.mark.parametrize("degrees", [0, 35, 90])
def test_proportions_are_half_an_ellipses_radii_however_it_is_turned(degrees):
    part = cv2.ellipse(np.zeros((100, 100), np.uint8), (50, 50), (40, 20), degrees, 0, 360, 1, -1)
    assert np.exp(proportions(part)) == pytest.approx([10, 20], rel=0.04)
    assert is_whole(part)
    assert not is_whole(part[:50])
