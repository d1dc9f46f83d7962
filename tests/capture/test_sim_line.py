from itertools import combinations, islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.capture.sim.belt import CLASSES
from edge.capture.sim.line import SimulatedLine
from edge.capture.sources import open_source
from edge.config import Config, SimConfig, with_options
from edge.demo import marked_boards
from edge.errors import WrongCallError

SHARP = {"readout_ms": 0, "exposure_us": 0, "uneven_light": 0}
SMALL = {"width_px": 416, "height_px": 312}  # 1 mm to a pixel


class Clock:
    def __init__(self, now_s):
        self.now_s = now_s

    def now(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


def line_of(scene, **settings):
    return SimulatedLine(SimConfig(scene=scene, **settings))


def bright(picture):
    return (picture.read().max(axis=2) > 60).view(np.uint8)


def test_the_scene_chooses_the_source():
    assert open_source("sim", Config(sim=SimConfig(scene="seeds"))).moving
    assert not isinstance(open_source("sim", Config()), SimulatedLine)


def test_the_belt_stops_and_starts_within_its_ramps():
    line = line_of("seeds", speed_mm_s=200, stop_every_s=2, stop_for_s=1, ramp_s=0.5)
    speeds = np.diff([line.travel_mm(t_s) for t_s in np.arange(0, 12, 0.01)]) / 0.01
    assert (speeds.min(), speeds.max()) == pytest.approx((0, 200), abs=1e-6)
    assert np.abs(np.diff(speeds)).max() == pytest.approx(200 / 0.5 * 0.01)
    assert (speeds < 1e-6).sum() == pytest.approx(300, abs=4)
    assert line.travel_mm(12) == pytest.approx(3 * 2.5 * 200)


@pytest.mark.parametrize("scene", ["seeds", "boards"])
def test_the_belt_starts_empty_and_needs_no_past(scene):
    one, other = line_of(scene, **SMALL), line_of(scene, **SMALL)
    assert not bright(one.frame_at(0)).any()
    one.parts(0, 5000)
    assert one.parts(3000, 4000) == other.parts(3000, 4000)
    assert np.array_equal(one.frame_at(1e6).read(), other.frame_at(1e6).read())


def test_seeds_lie_where_the_truth_says():
    line = line_of("seeds", seeds_in_view=100, touching_share=0.2, **SHARP)
    _, blobs, boxes, _ = cv2.connectedComponentsWithStats(bright(line.frame_at(5)))
    seeds = [seed for seed in line.parts(1500 - 208, 1500 + 208) if abs(seed.lead_mm - 1500) < 170]
    assert 70 < len(seeds) < 95
    for seed in seeds:
        left, right = (416 + 2 * (1500 - mm) for mm in (seed.trail_mm, seed.lead_mm))
        top, bottom = (312 + 2 * mm for mm in seed.across_mm)
        blob = np.bincount(blobs[round(top) : round(bottom), round(left) : round(right)].ravel())[1:].argmax() + 1
        x, y, width, height, _ = boxes[blob]
        assert np.allclose((x, y, x + width, y + height), (left, top, right, bottom), atol=1.6) != seed.touching


def test_seeds_come_in_the_shares_that_were_set_and_keep_apart():
    line = line_of("seeds", parts=1000, seeds_in_view=140, touching_share=0.2, defective_share=0.3)
    seeds = line.parts(0, np.inf)
    assert [seed.number for seed in seeds] == list(range(1000))
    assert np.mean([seed.touching for seed in seeds]) == pytest.approx(0.2, abs=0.04)
    assert np.mean([seed.defective for seed in seeds]) == pytest.approx(0.3, abs=0.04)
    middles = [complex(seed.lead_mm + seed.trail_mm, sum(seed.across_mm)) / 2 for seed in seeds if not seed.touching]
    assert min(abs(one - other) for one, other in combinations(middles, 2)) > 1.1 * 14


def test_more_seeds_than_fit_are_refused():
    with pytest.raises(WrongCallError, match="seeds_in_view is 500, more than the belt has room for; give up to 158"):
        with_options(SimConfig(), scene="seeds", seeds_in_view=500)


def test_a_long_boards_defects_pass_where_the_truth_says():
    line = line_of("boards", board_length_mm=1200, defective_share=1, **SHARP, **SMALL)
    clear = line_of("boards", board_length_mm=1200, defective_share=0, **SHARP, **SMALL)
    for board in line.parts(0, 8000):
        assert board.trail_mm - board.lead_mm == pytest.approx(1200)
        flaw = board.defects[0]
        t_s = (flaw.lead_mm + flaw.trail_mm) / 2 / 300
        darkening = cv2.subtract(clear.frame_at(t_s).read(), line.frame_at(t_s).read())[..., 2]
        half = round((flaw.trail_mm - flaw.lead_mm) / 2)
        top, bottom = (round(156 + mm) for mm in flaw.across_mm)
        assert darkening[top:bottom, 208 - half : 208 + half].max() > 25


def test_the_shutter_skews_and_the_exposure_blurs():
    line = line_of("boards", speed_mm_s=1000, readout_ms=31.2, exposure_us=9000, uneven_light=0, **SMALL)
    board = line.parts(0, 400)[0]
    red = line.frame_at(board.lead_mm / 1000).read()[..., 2]
    for row in (100, 156, 210):
        assert np.flatnonzero(red[row] > 120)[-1] == pytest.approx(207 + (row - 156) / 10, abs=1.6)
    assert ((red[156, 198:] > 45) & (red[156, 198:] < red[156, 198] - 12)).sum() in (7, 8, 9)


def test_frames_keep_time_skip_when_late_and_end_after_the_last_part():
    clock = Clock(100)
    line = SimulatedLine(SimConfig(scene="seeds", fps=10, parts=5, epoch_s=100, **SMALL), clock.now, clock.sleep)
    frames = line.frames()
    assert [frame.captured_s for frame in islice(frames, 3)] == pytest.approx([100, 100.1, 100.2])
    assert clock.now_s == pytest.approx(100.2)
    clock.sleep(0.45)
    late, *rest = frames
    assert late.captured_s == pytest.approx(100.6)
    assert any(bright(frame).any() for frame in rest)
    assert line.travel_mm(rest[-1].captured_s - 100) > line.parts(0, np.inf)[-1].trail_mm + 208


def test_teaching_material_has_the_belts_scale():
    examples = line_of("seeds").seed_examples(8)
    assert [label for _, label in examples] == ["good", "cracked", "mouldy", "unripe"] * 2
    assert {picture.mm_per_pixel for picture, _ in examples} == {0.5}
    line = line_of("boards", board_length_mm=1000, defective_share=1, **SMALL)
    for frame in marked_boards(line, range(6)).frames:
        mask, defects = frame.marks()
        assert {value for value, _ in defects} == set(np.unique(mask)) - {CLASSES.index("clear")} != set()
        assert all((mask[y : y + height, x : x + width] == value).any() for value, (x, y, width, height) in defects)


def test_the_manual_has_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "simulator.md").read_text()
    assert [key for key in SimConfig.__struct_fields__ if f"`{key}`" not in manual] == []
