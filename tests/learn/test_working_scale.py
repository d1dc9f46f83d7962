import cv2
import numpy as np
import pytest

from edge.learn.marked import Marks
from edge.learn.working_scale import Build, builds, shrink_for

KNOTS = [Build(1, 20_000, 80)] * 20


def test_a_slanted_cracks_width_is_its_own_not_its_boxs():
    rows, columns = np.indices((400, 400))
    mask = (np.abs(rows - columns) <= 2).view(np.uint8)
    (crack,) = builds(Marks(mask, [(1, cv2.boundingRect(mask))]))
    assert crack.width == pytest.approx(5 / 2**0.5, rel=0.05)


@pytest.mark.parametrize(
    ("defects", "longest_side", "shrink"),
    [
        (KNOTS, 4160, 5),
        (KNOTS, 612, 1),
        ([*KNOTS, Build(2, 2000, 3)], 4160, 2),
        (KNOTS + [Build(1, 20, 2)] * 30, 4160, 5),
    ],
)
def test_the_narrowest_class_sets_the_scale_and_specks_do_not(defects, longest_side, shrink):
    assert shrink_for(defects, longest_side) == shrink
