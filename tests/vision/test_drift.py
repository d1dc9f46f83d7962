import shutil
from itertools import chain

import cv2
import numpy as np
import pytest
from msgspec import structs

from edge.config.belt import BeltConfig
from edge.errors import EdgeError
from edge.station.tracker import Tracker
from tests.calibrated import HEIGHT, PROFILE, belt, board, calibrated, filmed, lit, seeds

LOOK = "camera.profile.live-belt.json"


def run(pixels, folder, **settings):
    source = calibrated(pixels, folder, **settings)
    return [(source.warnings, frame.doubt) for frame in source.frames()]


def tracked(pixels, folder):
    source = calibrated(pixels, folder)
    tracker = Tracker(BeltConfig(direction="right"), source)
    seen = [tracker.feed(frame, number / 10) for number, frame in enumerate(source.frames())]
    return source, seen, [bool(each.cleared and each.cleared[0] != each.cleared[1]) for each in seen]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    assert set(run(filmed(seeds(), 80), folder)) == {((), None)}
    return folder


@pytest.fixture
def learnt(first_run, tmp_path):
    shutil.copy(first_run / LOOK, tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("change", "words", "doubted"),
    [
        (lit(0.82), "the picture is somewhat darker", False),
        (lit(0.6), "much darker", True),
        (lit(0.02), "much darker", True),
        (lit(1.5), "much brighter", True),
        (lit((0.89, 1, 1)), "colour", False),
        (lit((0.7, 1, 1.1)), "colour", True),
        (lit(np.linspace(1, 0.4, HEIGHT)[:, None, None]), "part of the picture", True),
        (lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 1.2), "focus", False),
        (lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 3), "focus", True),
    ],
)
def test_a_fault_is_told_until_it_is_cured(learnt, change, words, doubted):
    states = run(chain(filmed(seeds(), 20), filmed(seeds(), 44, change), filmed(seeds(), 24)), learnt)
    (warning,), doubt = states[63]
    assert words in warning
    assert doubt == (warning if doubted else None)
    assert states[19] == states[-1] == ((), None)


def test_no_load_raises_it(learnt):
    loads = [
        belt(),
        seeds(400),
        board(),
        board(slice(40, 200)),
        seeds(colour=(20, 20, 160)),
        board(colour=(50, 60, 70)),
    ]
    pixels = chain(*(filmed(load, 24, step=step) for load in loads for step in (9, 0)))
    assert set(run(pixels, learnt)) == {((), None)}


def test_a_plain_grey_sheet_on_a_white_belt_is_no_dimming(tmp_path):
    run(filmed(seeds(level=220), 80), tmp_path)
    sheet = board(columns=slice(400, 1000), level=220, colour=(140, 140, 140), grain=0)
    assert set(run(chain(filmed(sheet, 40), filmed(sheet, 30, step=0, start=360)), tmp_path)) == {((), None)}
    assert run(filmed(seeds(level=220), 1, lit(140 / 220)), tmp_path)[0][1]


def test_a_lamp_that_died_overnight_is_doubted_from_the_first_frame_of_every_run(learnt):
    for _ in range(2):
        assert all(doubt for _, doubt in run(filmed(seeds(), 80, lit(0.6)), learnt))
    assert not any(doubt for _, doubt in run(filmed(seeds(), 8, lit(0.6)), learnt, light_limit_percent=60))
    assert set(run(filmed(seeds(), 8, lit(0.6)), learnt, watch_drift=False)) == {((), None)}


def test_a_new_calibration_is_learnt_anew(learnt):
    profile = structs.replace(PROFILE, focus_score=40.0)
    assert set(run(filmed(seeds(), 80, lit(0.6)), learnt, profile=profile)) == {((), None)}
    assert "brighter" in run(filmed(seeds(), 1), learnt, profile=profile)[0][1]


def test_neither_a_lens_cap_nor_a_board_is_learnt_as_the_belt(tmp_path):
    run(chain(filmed(belt(12), 80), filmed(seeds(), 80, step=0)), tmp_path)
    assert not (tmp_path / LOOK).exists()
    run(filmed(board(columns=slice(0, 700)), 300), tmp_path)
    assert run(filmed(belt(), 1), tmp_path) == [((), None)]
    assert run(filmed(belt(), 1, lit(0.6)), tmp_path)[0][1]


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b'{"format": 2}', b"[" * 99_000])
def test_a_damaged_look_is_refused_rather_than_learnt_again(learnt, content):
    (learnt / LOOK).write_bytes(content)
    with pytest.raises(EdgeError, match="delete it while the light"):
        calibrated([], learnt)


def test_a_belt_too_hidden_to_learn_is_a_warning(tmp_path):
    states = run(filmed(board(slice(20, 220), grain=20), 420), tmp_path)
    assert "drift is not watched" in states[-1][0][0]


def test_a_look_that_cannot_be_stored_is_a_warning(tmp_path):
    source = calibrated(filmed(seeds(), 80), tmp_path / "gone")
    (tmp_path / "gone").touch()
    assert len(list(source.frames())) == 80
    assert "forgotten at a restart" in source.warnings[0]


def test_belt_under_a_doubt_is_not_cleared_and_its_parts_carry_the_doubt(learnt):
    _, seen, cleared = tracked(chain(filmed(seeds(12), 40, lit(0.6)), filmed(seeds(12), 40, start=360)), learnt)
    doubts = [part.views[0].picture.doubt for each in seen[:40] for part in each.parts]
    assert doubts
    assert all("darker" in doubt for doubt in doubts)
    assert not any(cleared[:41])
    assert any(cleared[41:])
    assert {part.views[0].picture.doubt for each in seen[50:] for part in each.parts} == {None}


@pytest.mark.parametrize("cover", [belt(12), belt(130), board()], ids=["cap", "cloth", "board"])
def test_what_fills_the_first_frames_is_not_cleared_as_belt(learnt, tmp_path_factory, cover):
    assert any(tracked(filmed(cover, 8, step=0), tmp_path_factory.mktemp("unlearnt"))[2])
    source, _, cleared = tracked(chain(filmed(cover, 12, step=0), filmed(belt(), 20)), learnt)
    assert not any(cleared[:12])
    assert cleared[-1]
    assert not source.warnings


def test_a_belt_that_never_shows_is_told(learnt):
    assert "belt is not in view" in tracked(filmed(belt(130), 50), learnt)[0].warnings[0]
