import numpy as np
import pytest

from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.errors import EdgeError
from edge.learn.grouping import group_pictures
from edge.learn.grouping_regions import group_regions
from edge.picture import Picture
from tests.parts import part


def test_groups_are_pure_and_leave_out_only_what_cannot_be_read():
    kinds = ["good", "spotted", "woven"] * 15
    pictures = [Picture.from_bgr(part(kind, seed)) for seed, kind in enumerate(kinds)]
    groups = group_pictures([Picture.from_jpeg(b"no picture"), *pictures])
    assert sorted(index for group in groups for index in group) == list(range(1, 46))
    assert 3 <= len(groups) <= 9
    assert all(len({kinds[index - 1] for index in group}) == 1 for group in groups)


@pytest.mark.parametrize("count", [0, 1, 3, 6])
def test_a_tiny_pile_of_blank_copies_is_grouped(count):
    groups = group_pictures([Picture.from_bgr(np.zeros((20, 20, 3), np.uint8)) for _ in range(count)])
    assert sorted(index for group in groups for index in group) == list(range(count))


def test_too_few_boards_to_search_can_still_have_their_known_suspects_grouped():
    boards = [SimulatedBelt(SimConfig()).board(0).picture]
    with pytest.raises(EdgeError, match="draw the boxes"):
        group_regions(boards, None, {})
    assert group_regions(boards, None, {0: [(5, 5, 20, 20)]}) == ([[(0, (5, 5, 20, 20), None)]], [])
