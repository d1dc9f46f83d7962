import cv2
import numpy as np
import pytest

from edge.calibrate.faults import PoorCaptureError
from edge.calibrate.survey import Survey
from edge.picture import Picture
from tests.rendered import Optics, length_error, unevenness

USUAL = Optics()
WIDE = USUAL.but(size=(1280, 960), view_mm=450)
CORNERS = [{"at_mm": (x, y), "turn_deg": x / 20} for x in (-125, 125) for y in (-95, 95)]


def surveyed(*pictures, square_mm=(12, 12), region=None):
    survey = Survey(square_mm, region)
    for number, picture in enumerate(pictures):
        survey.add(f"{number}.png", picture)
    return survey


@pytest.mark.parametrize(
    ("optics", "placements"),
    [
        (USUAL, [{}]),
        (USUAL.but(size=(640, 480), falloff="parabola"), [{"turn_deg": 182}]),
        (USUAL.but(size=(4160, 3120), blur_px=2), [{}]),
        (USUAL.but(view_mm=120, distortion=(0.1, 0, 0, 0, 0), tilt_deg=(12, 5)), [{"turn_deg": 70}]),
        (WIDE, CORNERS),
    ],
)
def test_lengths_and_light_are_true_across_the_frame(optics, placements):
    profile = surveyed(*(optics.picture(**each) for each in placements)).findings().profile
    assert length_error(profile.lens, optics) < 0.005
    assert unevenness(profile.gains, optics) < 0.02
    middle = np.array(optics.size) / 2 + np.array([[0, 0], [1, 0], [0, 1]])
    origin, *steps = optics.on_belt_mm(middle)
    assert profile.mm_per_pixel == pytest.approx(abs(np.linalg.det(steps - origin)) ** 0.5, rel=0.002)
    assert profile.lens.to_mm(middle) / profile.mm_per_pixel == pytest.approx(middle - middle[0], abs=0.03)


def test_the_station_s_reader_makes_paper_an_even_neutral_white():
    paper = Picture.from_bgr(USUAL.but(noise=0).picture(blank=True, printed=2))
    paper.light = surveyed(USUAL.picture()).findings().profile.gains
    assert np.abs(paper.read(2) / 240 - 1).max() < 0.02


def test_the_focus_score_is_a_hundred_over_the_width_of_an_edge():
    optics = USUAL.but(blur_px=1.5)
    assert 100 / surveyed(optics.picture()).findings().profile.focus_score == pytest.approx(1.5 * 2.507, rel=0.12)


def test_a_blank_sheet_is_asked_for_where_blur_greys_the_target_s_white():
    optics = USUAL.but(size=(640, 480), blur_px=1.5, view_mm=220)
    survey = surveyed(optics.picture())
    assert "blank" in survey.lacking()[0]
    survey.add("back.png", optics.picture(blank=True))
    assert unevenness(survey.findings().profile.gains, optics) < 0.02


def test_a_small_target_vouches_for_a_region_but_not_for_the_view():
    picture, region = WIDE.picture(), (330, 260, 620, 440)
    with pytest.raises(PoorCaptureError, match="too little of the view"):
        surveyed(picture).findings()
    assert length_error(surveyed(picture, region=region).findings().profile.lens, WIDE, region) < 0.005


def test_a_coin_on_the_sheet_does_no_harm():
    profile = surveyed(cv2.circle(USUAL.picture(), (400, 300), 40, (30, 40, 50), -1)).findings().profile
    assert length_error(profile.lens, USUAL) < 0.005
    assert unevenness(profile.gains, USUAL) < 0.02


def glaring():
    rows, columns = np.indices((768, 1024, 1))[:2]
    sheen = 110 * np.exp(-((columns - 800) ** 2 + (rows - 200) ** 2) / 2 / 70**2)
    return np.clip(USUAL.picture() + sheen, 0, 255).astype(np.uint8)


def banded():
    return (USUAL.picture() * (1 + 0.04 * np.sin(np.arange(768) / 768 * 7 * 2 * np.pi))[:, None, None]).astype(np.uint8)


def shadowed():
    picture = USUAL.picture()
    picture[200:400, 300:520] = picture[200:400, 300:520] * 0.85
    return picture


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (lambda: USUAL.but(blur_px=2.5).picture(), "blurred"),
        (lambda: cv2.blur(USUAL.picture(), (7, 1)), "blurred"),
        (lambda: USUAL.but(white=280).picture(), "clipped"),
        (lambda: USUAL.but(white=60).picture(), "too dark"),
        (lambda: USUAL.picture(blank=True), "no target"),
        (lambda: USUAL.picture()[:, ::-1].copy(), "mirrored"),
        (lambda: np.full((1, 1, 3), 200, np.uint8), "no target"),
        (lambda: USUAL.but(view_mm=700).picture(), "too small"),
        (lambda: USUAL.picture(bulge_mm=2), "warped"),
        (lambda: USUAL.but(vignetting=0.8).picture(), "uneven"),
        (glaring, "glare"),
        (banded, "flickers"),
        (shadowed, "shadow"),
    ],
)
def test_a_poor_capture_is_refused(picture, cause):
    with pytest.raises(PoorCaptureError, match=cause):
        surveyed(picture()).findings()


def test_placements_at_two_heights_are_refused():
    with pytest.raises(PoorCaptureError, match="one height"):
        surveyed(USUAL.picture(), USUAL.but(view_mm=236).picture())


def test_a_white_background_around_a_part_gives_the_light_alone():
    optics = USUAL.but(vignetting=0, slope=0.3, white=190)
    picture = cv2.circle(optics.picture(blank=True, printed=2), (500, 380), 200, (30, 60, 90), -1)
    profile = surveyed(picture, square_mm=None).findings().profile
    assert (profile.lens, profile.mm_per_pixel) == (None, None)
    assert unevenness(profile.gains, optics) < 0.02


def test_an_empty_white_view_shows_the_vignetting_too():
    profile = surveyed(USUAL.picture(blank=True, printed=2), square_mm=None).findings().profile
    assert unevenness(profile.gains, USUAL) < 0.02
    with pytest.raises(PoorCaptureError, match="not plain white"):
        surveyed(USUAL.picture(), square_mm=None)
