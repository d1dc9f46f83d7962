from itertools import chain

import cv2
import numpy as np
import pytest

from edge.config.belt import BeltConfig
from edge.picture import Picture
from edge.station.handover import Handover
from tests import calibrated
from tests.station.test_tracker import HEIGHT, WIDTH, with_board, with_seeds

SEEDS = [(360 + 45 * number, 40 + 40 * (number % 3)) for number in range(14)]
UPSTREAM, MIDDLE, DOWNSTREAM = (0, 0, 100, HEIGHT), (60, 10, 200, 140), (220, 0, 100, HEIGHT)


def run(strip, before, after, change_at):
    """Each part's span on the strip and its doubt, and the cleared spans with the number of parts by then."""
    rng, handover, parts, cleared = np.random.default_rng(0), Handover(BeltConfig(region=before)), [], []

    def on_strip(at_s, mm):
        return at_s * 100 + WIDTH / 2 - mm

    for number in range(115):
        if number == change_at:
            handover.move_to(after)
        bgr = cv2.warpAffine(strip, np.array([[-1, 0, WIDTH + 10 * number], [0, 1, 0]], float), (WIDTH, HEIGHT))
        bgr = cv2.add(bgr, rng.integers(0, 4, bgr.shape, np.uint8))
        seen = handover.feed(Picture.from_bgr(bgr, "belt", 1.0), number / 10)
        for part in (part for part in seen.parts if part.place):
            at_s = part.place.at_s
            parts.append((on_strip(at_s, part.place.lead_mm), on_strip(at_s, part.place.trail_mm), part.doubt))
        cleared.append((*(on_strip(line.at_s, line.mm) for line in seen.cleared), len(parts)))
    return parts, cleared


@pytest.mark.parametrize("change_at", [44, 47])
@pytest.mark.parametrize(
    ("before", "after"), [(None, MIDDLE), (MIDDLE, None), (DOWNSTREAM, UPSTREAM), (UPSTREAM, DOWNSTREAM)]
)
def test_no_seed_is_lost_or_cleared_unseen_when_the_region_moves(before, after, change_at):
    parts, cleared = run(with_seeds(SEEDS), before, after, change_at)
    for x, _ in SEEDS:
        answers = [number for number, (lead, trail, _) in enumerate(parts) if lead < x + 12 and trail > x - 12]
        assert answers
        assert all(answers[0] < count for start, end, count in cleared if start < min(end, x + 8) and end > x - 8)
    assert cleared[-1][1] > SEEDS[-1][0]
    assert sum(doubt is not None for *_, doubt in parts) <= 2
    if before != UPSTREAM:  # from there, the belt brings the same seeds by again
        assert len(parts) <= len(SEEDS) + 2


def test_a_board_that_fills_the_new_region_is_not_taken_for_clear_belt():
    parts, cleared = run(with_board(350, 1000), None, (100, 40, 120, 80), 45)
    assert parts
    assert all(doubt for *_, doubt in parts)
    assert not [(start, end) for start, end, _ in cleared if start < end and start < 990 and end > 360]


def test_a_calibrated_belts_look_is_learnt_again_and_drift_is_still_seen(tmp_path):
    strip, look = calibrated.seeds(12), tmp_path / "camera.profile.live-belt.json"
    film = chain(calibrated.filmed(strip, 240), calibrated.filmed(strip, 80, calibrated.lit(0.6), start=240 * 9))
    source = calibrated.calibrated(film, tmp_path)
    handover, looks = Handover(BeltConfig(), source), []
    for number, frame in enumerate(source.frames()):
        if number in (120, 239):
            assert source.warnings == ()
            looks.append(look.read_bytes())
        if number == 120:
            handover.move_to((40, 20, 240, 200))
        handover.feed(frame, number / 10)
    assert looks[0] != looks[1]
    assert source.drift_warnings
