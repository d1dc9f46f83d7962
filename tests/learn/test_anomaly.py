import math

import cv2
import numpy as np
import pytest
from msgspec import structs

from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig
from edge.errors import EdgeError, WrongCallError
from edge.inspection.inspector import Inspector
from edge.inspection.recipe import read_recipe, save_recipe
from edge.learn.anomaly import teach_anomaly
from edge.learn.blemishes import blemished
from edge.models.tradeoff import Aim
from edge.picture import Picture
from tests.parts import part


def boards(seed, count, defective_share):
    belt = SimulatedBelt(SimConfig(width_px=416, height_px=312, seed=seed, defective_share=defective_share))
    return [belt.board(number) for number in range(count)]


def discs(count):
    return [Picture.from_bgr(part("good", seed), f"good{seed}") for seed in range(count)]


@pytest.fixture(scope="module")
def taught():
    return teach_anomaly([board.picture for board in boards(0, 24, 0)])


@pytest.fixture(scope="module")
def inspector(taught):
    return Inspector(taught.recipe)


@pytest.fixture(scope="module")
def knotty():
    return next(board for board in boards(2, 12, 1) if [defect.label for defect in board.defects] == ["knot"])


@pytest.fixture(scope="module")
def carelessly_taught(tmp_path_factory):
    torn = tmp_path_factory.mktemp("careless") / "torn.png"
    torn.write_bytes(b"no picture")
    strays = {
        "spotted1": part("spotted", 1),
        "spotted2": part("spotted", 2),
        "dark": part("good", 50) // 6,
        "mirrored": part("good", 0)[:, ::-1].copy(),
    }
    pictures = [*discs(16), Picture.from_file(torn), *(Picture.from_bgr(bgr, name) for name, bgr in strays.items())]
    return teach_anomaly(pictures)


def test_clear_boards_pass_and_defective_ones_do_not(inspector):
    clear, defective = ([inspector.inspect_part(b.picture) for b in boards(1, 20, share)] for share in (0, 1))
    assert sum((v.outcome, v.label, v.defects) == ("pass", "clear", []) for v in clear) >= 17
    assert sum((v.outcome, v.label) == ("reject", "anomaly") for v in defective) >= 18
    assert np.median([verdict.score for verdict in clear]) == pytest.approx(1, abs=0.2)
    assert all(0.5 <= verdict.confidence <= 1 for verdict in clear + defective)


@pytest.mark.parametrize("enlarged", [1, 3])
def test_the_box_and_the_heat_lie_on_the_defect(inspector, knotty, enlarged):
    bgr = cv2.resize(knotty.picture.read(), None, fx=enlarged, fy=enlarged, interpolation=cv2.INTER_NEAREST)
    verdict, heat = inspector.inspect(bgr), inspector.recipe.model.heat_map(Picture.from_bgr(bgr))
    assert np.divide(verdict.defects[0].box, enlarged) == pytest.approx(knotty.defects[0].box, abs=14)
    assert np.divide(verdict.box, enlarged) == pytest.approx(knotty.box, abs=8)
    assert heat.shape == bgr.shape[:2]
    assert heat.max() == pytest.approx(verdict.score, rel=0.05)
    assert knotty.mask[tuple(np.array(np.unravel_index(heat.argmax(), heat.shape)) // enlarged)]


def test_the_drawing_tints_the_defect_and_leaves_the_belt(inspector, knotty):
    verdict = structs.replace(inspector.inspect_part(knotty.picture), defects=[])
    drawn = inspector.recipe.model.draw(knotty.picture, verdict)[-360:]
    change = cv2.absdiff(cv2.resize(drawn, (416, 312)), knotty.picture.read()).max(axis=2)
    assert change[knotty.mask > 0].mean() > 20
    assert change[:8].mean() < 3


def test_a_kind_that_no_made_up_blemish_resembles_shows(inspector):
    bgr = boards(1, 1, 0)[0].picture.read().copy()
    bgr[130:180, 180:230] = bgr[130:180, 180:230].transpose(1, 0, 2).copy()  # the grain turned, in the same shade
    x, y, width, height = inspector.inspect(bgr).defects[0].box
    assert (x + width / 2, y + height / 2) == pytest.approx((205, 155), abs=25)


@pytest.mark.parametrize("gain", [0.75, 1.1])
def test_exposure_hardly_moves_the_score(inspector, knotty, gain):
    bgr = knotty.picture.read()
    exposed = inspector.inspect(cv2.convertScaleAbs(bgr, alpha=gain))
    assert exposed.score == pytest.approx(inspector.inspect(bgr).score, rel=0.05)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda bgr: bgr // 8,
        lambda bgr: cv2.convertScaleAbs(bgr, alpha=4),
        lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 4),
        lambda bgr: np.full_like(bgr, 30),
        lambda bgr: bgr[..., ::-1].copy(),
        lambda bgr: bgr[:1, :1].copy(),
    ],
    ids=["dark", "blown out", "blurred", "empty", "another product", "one pixel"],
)
def test_an_unfit_picture_passes_at_no_threshold(taught, spoil):
    verdict = Inspector(taught.recipe.with_threshold(math.inf)).inspect(spoil(boards(1, 1, 0)[0].picture.read()))
    assert verdict.outcome == "unsure"
    assert verdict.reason


def test_a_part_passes_up_to_the_threshold(taught, inspector, knotty):
    score = inspector.inspect_part(knotty.picture).score
    thresholds = (math.inf, score, score - 1e-3, 0)
    verdicts = [Inspector(taught.recipe.with_threshold(each)).inspect_part(knotty.picture) for each in thresholds]
    assert [(v.outcome, bool(v.defects)) for v in verdicts] == [("pass", False)] * 2 + [("reject", True)] * 2


def test_a_nan_is_an_error(taught, knotty):
    model = taught.recipe.model
    usual = structs.replace(model.surface.usual, centre=model.surface.usual.centre * np.nan)
    with pytest.raises(ArithmeticError):
        structs.replace(model, surface=structs.replace(model.surface, usual=usual)).judge(knotty.picture)


def test_a_saved_recipe_gives_the_same_verdict(taught, inspector, knotty, tmp_path):
    save_recipe(taught.recipe, tmp_path / "boards.recipe")
    again = Inspector(read_recipe(tmp_path / "boards.recipe"))
    again.warm_up()
    assert again.inspect_part(knotty.picture) == inspector.inspect_part(knotty.picture)


def test_careless_pictures_are_named(carelessly_taught):
    suspects, few, copies = carelessly_taught.advice
    assert all(name in suspects for name in ("spotted1 (", "spotted2 (", "dark (the picture is too dark"))
    assert "few different pictures (19)" in few
    assert "mirrored = good0" in copies
    assert ["torn.png" in line for line in carelessly_taught.unreadable] == [True]
    assert carelessly_taught.summary == [
        "All 19 pictures are taken as good parts; scored by the others, 3 of them would not pass",
        "19 parts can vouch only for a false-reject rate under 38%",
    ]


def test_bad_parts_among_the_taught_do_not_blind_it(carelessly_taught):
    inspect = Inspector(carelessly_taught.recipe).inspect
    for kind, label in (("good", "clear"), ("spotted", "anomaly"), ("scratched", "anomaly")):
        assert [inspect(part(kind, seed)).label for seed in range(100, 104)] == [label] * 4


def test_a_part_of_another_size_is_rejected_whole(carelessly_taught):
    small = np.pad(part("good", 7, size=88), ((20, 20), (20, 20), (0, 0)), mode="edge")
    verdict = Inspector(carelessly_taught.recipe).inspect(small)
    assert (verdict.outcome, verdict.reason) == ("reject", "its size or shape differs from the good parts")
    assert verdict.defects[0].box == pytest.approx(verdict.box, abs=4)


def test_an_aim_sets_the_threshold_among_the_held_out_scores():
    recipe = teach_anomaly(discs(9), aim=Aim(lose=0.3)).recipe
    assert recipe.model.threshold == recipe.tradeoff.good[6]


def test_what_cannot_be_taught_is_refused_with_its_cure():
    with pytest.raises(WrongCallError, match="use --lose"):
        teach_anomaly(discs(9), aim=Aim(purity=0.99))
    for pictures, count in (([], 0), (discs(4), 4), (discs(1) * 30, 1)):
        with pytest.raises(EdgeError, match=f"good parts: {count}; give 5 at least"):
            teach_anomaly(pictures)


def test_pictures_with_nothing_in_common_are_refused():
    tints = [(1, 1, 1), (1, 0.3, 1), (1, 1, 0.3), (0.2, 1, 1), (0.2, 0.2, 0.2)]
    with pytest.raises(EdgeError, match="too little in common"):
        teach_anomaly([Picture.from_bgr(np.uint8(part("good", seed) * tint)) for seed, tint in enumerate(tints)])


def test_blemishes_stay_on_the_part_and_are_marked():
    bgr, on_part = np.full((120, 160, 3), 150, np.uint8), np.zeros((30, 40), np.uint8)
    on_part[:, :20] = 1
    painted, cover = blemished(bgr, on_part, 8, np.random.default_rng(0))
    changed = (painted != bgr).reshape(30, 4, 40, 4, 3).any(axis=(1, 3, 4))
    assert not changed[cover == 0].any()
    assert changed[cover > 0.3].mean() > 0.95
    assert not cover[:, 20:].any()
