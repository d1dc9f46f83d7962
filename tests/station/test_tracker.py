import gc
import weakref
from itertools import pairwise

import cv2
import numpy as np
import pytest

from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.config.belt import BeltConfig
from edge.errors import EdgeError
from edge.picture import Picture
from edge.station import views
from edge.station.tracker import LOST, Tracker
from edge.vision.cutout import CUT_BY_RIM

WIDTH, HEIGHT, LENGTH = 320, 160, 3000
WOOD = (90, 150, 180)
SEEDS = [(400, 40), (430, 110), (520, 70), (690, 120), (705, 50)]  # by the travel at which each enters, plus 320


class Run:
    """A strip of featureless belt pulled to the right through the picture, at 1 mm to a pixel."""

    def __init__(self, strip, travels, *, times=None, change=lambda number, bgr: bgr, **settings):
        rng, tracker = np.random.default_rng(0), Tracker(BeltConfig(**settings))
        times = times or [number / 10 for number in range(len(travels))]
        self.travel_at, self.seen = dict(zip(times, travels, strict=True)), []
        for number, (at_s, travel) in enumerate(self.travel_at.items()):
            bgr = cv2.warpAffine(strip, np.array([[-1, 0, WIDTH + travel], [0, 1, 0]], float), (WIDTH, HEIGHT))
            bgr = change(number, cv2.add(bgr, rng.integers(0, 4, bgr.shape, np.uint8)))
            self.seen.append(tracker.feed(Picture.from_bgr(np.ascontiguousarray(bgr), "belt", 1.0), at_s))
        self.flushed = tracker.flush()
        self.parts = [part for seen in [*self.seen, self.flushed] for part in seen.parts]

    def on_strip(self, at_s, mm):
        return self.travel_at[at_s] + WIDTH / 2 - mm

    def span(self, part):
        place = part.place
        return self.on_strip(place.at_s, place.lead_mm), self.on_strip(place.at_s, place.trail_mm)

    @property
    def middles(self):
        return sorted(sum(self.span(part)) / 2 for part in self.parts)

    @property
    def breaks(self):
        return sum(before.cleared[1] != after.cleared[0] for before, after in pairwise(self.seen))

    def cleared(self, seen):
        return tuple(self.on_strip(line.at_s, line.mm) for line in seen.cleared)

    def assert_cleared_only_after_verdicts(self, spans):
        returned = []
        for seen in self.seen:
            returned += [self.span(part) for part in seen.parts if part.place]
            start, end = self.cleared(seen)
            for lead, trail in spans:
                if start < end and lead < end and trail > start:
                    assert any(first < max(lead, start) + 4 and last > min(trail, end) - 4 for first, last in returned)


def bare():
    return np.full((HEIGHT, LENGTH, 3), 40, np.uint8)


def with_seeds(seeds=SEEDS):
    strip = bare()
    for number, centre in enumerate(seeds):
        cv2.ellipse(strip, centre, (12, 8), 25 * number, 0, 360, (90, 150, 160 + 10 * number), cv2.FILLED)
    return strip


def with_board(lead, trail, grain=8.0):
    strip = bare()
    streaks = cv2.resize(np.random.default_rng(1).normal(0, grain, (40, LENGTH // 40)), (LENGTH, HEIGHT))
    strip[30:130, lead:trail] = (WOOD + streaks[30:130, lead:trail, None]).clip(0, 255)
    return strip


def spans_of(seeds):
    return [(x - 8, x + 8) for x, _ in seeds]


STEADY = list(range(0, 520, 13))
STOPPING = np.cumsum([0] + [13] * 8 + [8, 3] + [0] * 10 + [0.3] * 30 + [4, 9] + [13] * 28).tolist()


@pytest.mark.parametrize("travels", [STEADY, STOPPING, list(range(0, 800, 110))], ids=["steady", "stopping", "fast"])
def test_each_seed_comes_once_and_before_its_belt_is_cleared(travels):
    run = Run(with_seeds(), travels)
    assert run.middles == pytest.approx([x for x, _ in SEEDS], abs=2)
    assert {(part.doubt, len(part.views)) for part in run.parts} == {(None, 1)}
    assert run.breaks == 0
    assert run.cleared(run.seen[-1])[1] > travels[-1] + WIDTH - 10
    run.assert_cleared_only_after_verdicts(spans_of(SEEDS))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_direction_is_found(turns):
    run = Run(with_seeds(), STEADY, change=lambda _, bgr: np.rot90(bgr, turns))
    assert run.middles == pytest.approx([x for x, _ in SEEDS], abs=2)
    run.assert_cleared_only_after_verdicts(spans_of(SEEDS))


def test_dropped_frames_lose_nothing():
    kept = [0, 1, 2, 3, 6, 7, 8, 12, 13, 15, 16, 21, 22, 23, 27, 28, 31, 32, 33, 36]
    run = Run(with_seeds(), [13 * number for number in kept], times=[number / 10 for number in kept])
    assert run.middles == pytest.approx([x for x, _ in SEEDS], abs=2)


def test_a_seed_that_takes_the_place_of_the_one_ahead_is_another_part():
    seeds = [(400, 80), (440, 80), (470, 30), (480, 80), (545, 120)]
    run = Run(with_seeds(seeds), list(range(20, 400, 40)))
    assert run.middles == pytest.approx([x for x, _ in seeds], abs=2)


def test_dirt_on_the_lens_is_no_part_but_a_seed_that_lay_waiting_is():
    seeds = [(150, 60), *SEEDS]
    run = Run(with_seeds(seeds), [0] * 5 + STEADY, change=lambda _, bgr: cv2.circle(bgr, (90, 112), 6, WOOD, -1))
    assert run.middles == pytest.approx([x for x, _ in seeds], abs=2)
    assert not any(seen.parts for seen in run.seen[:6])
    assert run.cleared(run.seen[-1])[1] > STEADY[-1] + WIDTH - 10
    run.assert_cleared_only_after_verdicts(spans_of(seeds))


@pytest.mark.parametrize("rails", [[np.s_[:12]], [np.s_[:8], np.s_[-8:]]], ids=["one", "two"])
def test_rails_are_no_parts(rails):
    def with_rails(_, bgr):
        for rail in rails:
            bgr[rail] = 200
        return bgr

    run = Run(with_seeds(), STEADY, change=with_rails)
    assert run.middles == pytest.approx([x for x, _ in SEEDS], abs=2)
    assert run.cleared(run.seen[-1])[1] > STEADY[-1] + WIDTH - 10


def test_a_covered_lens_is_not_taken_for_an_empty_belt():
    run = Run(with_seeds(), STEADY, change=lambda number, bgr: bgr if number < 3 else bgr * 0 + 130)
    assert all(seen.cleared[0] == seen.cleared[1] for seen in run.seen[3:])


def test_clearing_goes_on_in_a_new_light_once_a_part_has_passed():
    seeds = [(x + 200, y) for x, y in SEEDS]
    run = Run(with_seeds(seeds), list(range(0, 720, 13)), change=lambda n, bgr: bgr if n < 3 else bgr + 40)
    assert run.middles == pytest.approx([x for x, _ in seeds], abs=2)
    start, end = run.cleared(run.seen[-1])
    assert end - start == pytest.approx(13)


def test_an_empty_belt_is_cleared_without_its_speed():
    run = Run(bare(), STEADY)
    assert (run.parts, run.breaks) == ([], 0)
    assert run.cleared(run.seen[-1])[1] > STEADY[-1] + 200


@pytest.mark.parametrize("level", [0, 255, 130])
def test_belt_that_passed_in_a_spoilt_picture_is_not_cleared(level):
    seeds = [*SEEDS, (900, 80), (1500, 80)]
    spoilt = range(10, 18)
    run = Run(
        with_seeds(seeds), list(range(0, 1500, 60)), change=lambda n, bgr: bgr * 0 + level if n in spoilt else bgr
    )
    assert run.breaks == 1
    assert run.middles == pytest.approx([x for x, _ in seeds if x != 900], abs=2)
    run.assert_cleared_only_after_verdicts(spans_of(seeds))


def test_belt_that_passed_between_two_frames_is_not_cleared():
    kept = [*range(5), *range(70, 75)]
    run = Run(with_seeds(), [13 * number for number in kept], times=[number / 10 for number in kept])
    assert (run.parts, run.breaks) == ([], 1)
    run.assert_cleared_only_after_verdicts(spans_of(SEEDS))


def test_a_long_board_is_one_part_with_each_point_in_two_views():
    travels = np.cumsum([0] + [24] * 25 + [0] * 20 + [24] * 32).tolist()
    run = Run(with_board(400, 1400), travels)
    (board,) = run.parts
    assert (board.doubt, run.breaks) == (None, 0)
    assert run.span(board) == pytest.approx((400, 1400), abs=10)
    assert board.box[2:] == pytest.approx((1000, 100), abs=10)
    assert len(board.views) <= 11
    looks = np.zeros(board.box[2], int)
    for view, (dx, _) in zip(board.views, board.shifts, strict=True):
        looks[view.box[0] + dx - board.box[0] :][: view.box[2]] += 1
    assert looks[3:-3].min() == 2
    run.assert_cleared_only_after_verdicts([(410, 1390)])


def test_a_board_that_hides_its_motion_is_doubted_and_its_belt_not_cleared():
    run = Run(with_board(400, 1400, grain=0), list(range(0, 1300, 24)))
    assert ([part.doubt for part in run.parts], run.breaks) == ([LOST], 1)


def test_views_of_an_endless_board_are_bounded(monkeypatch):
    monkeypatch.setattr(views, "_MOST_VIEWS", 4)
    (board,) = Run(with_board(400, 1400), list(range(0, 1300, 40))).parts
    assert (len(board.views), board.doubt) == (4, views.TOO_LONG)


def test_the_end_of_the_source_returns_what_was_never_seen_whole():
    run = Run(with_board(400, 1400), list(range(0, 600, 40)))
    assert ([part.doubt for part in run.flushed.parts], run.flushed.cleared) == ([CUT_BY_RIM], None)


def test_the_region_and_the_least_size_leave_things_out():
    strip = cv2.circle(with_seeds(), (600, 30), 4, WOOD, -1)
    run = Run(strip, STEADY, region=(20, 0, 280, 95), least_part_px=10, direction="right")
    assert run.middles == pytest.approx([400, 520, 705], abs=2)
    assert run.breaks == 0
    with pytest.raises(EdgeError, match="320x160"):
        Run(strip, [0], region=(0, 0, 400, 100))


def test_no_frame_is_kept_and_nothing_is_placed_without_a_scale():
    tracker, frames, seen = Tracker(BeltConfig()), [], []
    for travel in STEADY[:15]:
        bgr = with_seeds()[:, travel : travel + WIDTH].copy()
        frames.append(weakref.ref(bgr))
        seen.append(tracker.feed(Picture.from_bgr(bgr), travel / 130))
    del bgr
    gc.collect()
    assert [part.place for each in seen for part in each.parts] == [None, None]
    assert {each.cleared for each in seen} == {frame() for frame in frames} == {None}


def test_simulated_seeds_each_have_one_part():
    line = SimulatedLine(SimConfig(scene="seeds", seeds_in_view=60, touching_share=0.1, stop_every_s=1, parts=120))
    tracker = Tracker(BeltConfig())
    places = [part.place for n in range(90) for part in tracker.feed(line.frame_at(n / 14), n / 14).parts]
    for seed in line.parts(0, 10_000):
        along, across = (seed.lead_mm + seed.trail_mm) / 2, sum(seed.across_mm) / 2
        covering = [
            place
            for place in places
            if place.trail_mm < line.travel_mm(place.at_s) - along < place.lead_mm
            and place.across_mm[0] < across < place.across_mm[1]
        ]
        assert len(covering) == 1, seed


def test_a_rolling_shutter_is_allowed_for():
    line = SimulatedLine(SimConfig(scene="seeds", speed_mm_s=2000, readout_ms=20, touching_share=0, parts=30))
    tracker = Tracker(BeltConfig(readout_ms=20))
    places = [part.place for n in range(12) for part in tracker.feed(line.frame_at(n / 14), n / 14).parts]
    leads = sorted(line.travel_mm(place.at_s) - place.lead_mm for place in places)
    assert leads == pytest.approx(sorted(seed.lead_mm for seed in line.parts(0, 10_000)), abs=3)


@pytest.mark.parametrize("kept", [10, 900])
def test_a_damaged_mjpeg_frame_clears_nothing_and_stops_nothing(kept):
    tracker, whole = Tracker(BeltConfig(direction="right")), cv2.imencode(".jpg", with_seeds()[:, 300:620])[1].tobytes()
    frames = [Picture.from_jpeg(data) for data in (whole, whole[:kept], whole)]
    for frame in frames:
        frame.mm_per_pixel = 1.0
    _, damaged, after = (tracker.feed(frame, number / 10) for number, frame in enumerate(frames))
    assert not damaged.parts
    assert damaged.cleared is None or damaged.cleared[0] == damaged.cleared[1]
    assert after.cleared
