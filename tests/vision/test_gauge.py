"""Sizes and places in verdicts, through a lens. A threshold stands in for the recipe, so the lens alone is tested."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from msgspec import structs

import edge
from edge.config.belt import BeltConfig
from edge.config.grading import GradingConfig, RuleConfig
from edge.decoding import encode
from edge.inspection.inspector import Inspector
from edge.inspection.locate import Locate
from edge.messages import Defect, Verdict
from edge.picture import Picture
from edge.station.tracker import Tracker
from edge.vision.framed import box_around
from edge.vision.split import split_parts
from tests.calibrated import barrel, calibrated

SIZE, MM = (2080, 1560), 0.2
PROFILE, bent = barrel(SIZE, MM)
PLACES = [(x, y) for x in (60, 830, 1600) for y in (60, 740, 1420)]


def outlines_of_red(model, picture):
    red = cv2.inRange(picture.read(), (0, 0, 0), (45, 255, 255))
    lines = cv2.dilate(red, np.ones((2, 2), np.uint8), anchor=(1, 1))
    defects, mm = [], picture.mm_per_pixel
    for outline in cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        length, area = max(cv2.minAreaRect(outline)[1]), round(cv2.contourArea(outline))
        sizes = {"length_px": length, "area_px": area, "length_mm": length * mm, "area_mm2": area * mm**2}
        points = list(map(tuple, outline[:, 0].tolist()))
        defects.append(Defect(label="crack", confidence=1, box=box_around(outline[:, 0]), outline=points, **sizes))
    return Verdict(source="", outcome="reject" if defects else "pass", box=picture.box, defects=defects)


@pytest.fixture
def inspector(monkeypatch):
    recipe = edge.load_recipe("softwood").recipe
    monkeypatch.setattr(Locate, "judge", outlines_of_red)
    return lambda profile=PROFILE, **rules: Inspector(recipe, mm_per_pixel=MM, profile=profile, **rules)


@pytest.fixture(scope="module")
def cracks():
    """Nine of 80 by 12 mm, each on a part of its own."""
    true = np.full((*SIZE[::-1], 3), 90, np.uint8)
    for x, y in PLACES:
        true[y - 30 : y + 90, x - 30 : x + 430] = (90, 190, 220)
        true[y : y + 60, x : x + 400] = (0, 190, 220)
    return bent(true)


def test_lengths_are_true_across_the_frame_in_a_whole_frame_and_in_its_parts(inspector, cracks):
    parts = split_parts(inspector().calibrated(Picture.from_bgr(cracks)))
    in_parts = [defect for part in parts for defect in inspector().inspect_cutout(part).defects]
    for defects in (inspector().inspect(cracks).defects, in_parts):
        assert [defect.length_mm for defect in defects] == pytest.approx([80] * 9, rel=0.005)
        assert [defect.area_mm2 for defect in defects] == pytest.approx([960] * 9, rel=0.02)
    assert min(defect.length_mm for defect in inspector(None).inspect(cracks).defects) < 75


def test_rules_go_by_true_lengths(inspector, cracks):
    rules = GradingConfig(grades=("A",), rules=(RuleConfig(defect="crack", at_least_mm=79, grade="A"),))
    assert inspector(grading=rules).inspect(cracks).outcome == "pass"
    assert inspector(None, grading=rules).inspect(cracks).outcome == "reject"


def test_light_is_corrected_once_and_only_in_whole_frames(inspector, cracks, tmp_path):
    bright = inspector(structs.replace(PROFILE, light=(((2.0, 2.0, 2.0),),)))
    (tmp_path / "saved.jpg").write_bytes(encode(cracks, "jpeg", MM))
    pictures = [Picture.from_bgr(cracks), Picture.from_file(tmp_path / "saved.jpg"), Picture.from_bgr(cracks[:99])]
    for picture in pictures * 2:
        bright.inspect_part(picture)
    assert [picture.read()[0, 0, 0] for picture in pictures] == [180, 90, 90]


def test_a_doubt_on_a_picture_makes_it_and_its_parts_unsure(inspector, cracks):
    picture = Picture.from_bgr(cracks)
    picture.doubt = "too dark"
    verdicts = [inspector().inspect_part(picture), *map(inspector().inspect_cutout, split_parts(picture))]
    assert [(verdict.outcome, verdict.reason) for verdict in verdicts] == [("unsure", "too dark")] * 10


def followed(strip, count, tmp_path):
    """A strip runs to the right at 20 mm a frame."""
    profile, bend = barrel((640, 480), 1.0)
    pixels = (bend(np.roll(strip, 20 * number, axis=1)[:, :800]) for number in range(count))
    tracker = Tracker(BeltConfig(direction="right"), source := calibrated(pixels, tmp_path, profile, watch_drift=False))
    seen = [tracker.feed(frame, number) for number, frame in enumerate(source.frames())]
    return SimpleNamespace(profile=profile, seen=seen, parts=[part for each in seen for part in each.parts])


def test_a_part_in_the_corner_has_its_true_place_and_no_cleared_belt_reaches_it_early(tmp_path):
    strip = np.full((600, 2000, 3), 60, np.uint8)
    strip[80:120, 1980:] = 200  # enters the picture's corner
    run = followed(strip, 12, tmp_path)
    (place,) = [part.place for part in run.parts]
    lead_mm = 20 * place.at_s - 400
    assert (place.lead_mm, place.trail_mm, *place.across_mm) == pytest.approx(
        (lead_mm, lead_mm - 20, -220, -180), abs=2
    )
    early = [each.cleared[1] for each in run.seen[: round(place.at_s)]]
    assert all(line.mm > 20 * line.at_s - 400 for line in early)
    assert run.seen[0].cleared[1].mm < -320  # the rim is further out than the middle's scale says


def test_a_long_board_has_each_defect_once_and_its_true_length(inspector, tmp_path):
    strip = np.full((600, 2000, 3), 60, np.uint8)
    strip[150:450, 1000:] = (90, 190, 220) + cv2.resize(np.random.default_rng(0).normal(0, 8, (30, 50)), (1000, 300))[
        ..., None
    ]
    for x in (1200, 1500, 1800):
        strip[170:176, x : x + 12] = (0, 190, 220)
    run = followed(strip, 62, tmp_path)
    (part,) = run.parts
    verdict = inspector(run.profile).inspect_views(part.views, part.shifts, part.box, part.doubt)
    assert sorted(defect.box[0] - verdict.box[0] for defect in verdict.defects) == pytest.approx([200, 500, 800], abs=8)
    assert verdict.box[2] == pytest.approx(1000, rel=0.01)
    assert part.place.lead_mm - part.place.trail_mm == pytest.approx(1000, rel=0.01)
