import json
import math

import cv2
import numpy as np
import pytest
from msgspec import structs

import edge
from edge.capture.sim.belt import CLASSES, SimulatedBelt
from edge.config import SimConfig
from edge.inspection.inspector import Inspector
from edge.learn.pairing import pair_boxes
from edge.learn.variations import exposed
from edge.picture import Picture
from tests.parts import part

SIZE = {"width_px": 416, "height_px": 312}
LINE = SimulatedBelt(SimConfig(seed=2, **SIZE))
BOARDS = [LINE.board(number) for number in range(30)]
CLEAR = next(board for board in BOARDS if not board.defects).picture.read()
KNOTTY = next(board for board in BOARDS if [defect.label for defect in board.defects] == ["knot"])


@pytest.fixture(scope="module")
def marked_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    (folder / "classes.txt").write_text("\n".join(["background", *CLASSES[1:]]))
    for name in ("images", "masks"):
        (folder / name).mkdir()
    for number, board in enumerate(map(SimulatedBelt(SimConfig(seed=1, defective_share=0.7, **SIZE)).board, range(36))):
        cv2.imwrite(str(folder / "images" / f"{number}.png"), board.picture.read())
        cv2.imwrite(str(folder / "masks" / f"{number}.png"), board.mask)
    return folder


@pytest.fixture(scope="module")
def taught(marked_folder, tmp_path_factory, edge_command):
    path = tmp_path_factory.mktemp("locate") / "boards.recipe"
    return path, edge_command("train", marked_folder, "-o", path)


@pytest.fixture(scope="module")
def inspector(taught):
    return edge.load_recipe(taught[0])


def named_f1(inspector, change=lambda bgr: bgr, back=lambda box: box):
    right = total = 0
    for board in BOARDS:
        found = inspector.inspect(change(board.picture.read())).defects
        pairs = pair_boxes([back(defect.box) for defect in found], [defect.box for defect in board.defects])
        right += sum(found[one].label == board.defects[other].label for one, other in pairs)
        total += len(found) + len(board.defects)
    return 2 * right / total


def test_train_tells_the_task_from_the_folder(taught):
    assert taught[1].exit_code == 0
    assert "Task: locate, 36 frames" in taught[1].stdout
    assert "Pass: clear\nReject: crack, knot, stain" in taught[1].stdout


def test_clear_boards_pass_and_defective_ones_do_not(inspector):
    outcomes = [inspector.inspect_part(board.picture).outcome for board in BOARDS]
    assert outcomes == ["reject" if board.defects else "pass" for board in BOARDS]


@pytest.mark.parametrize(
    ("change", "back"),
    [
        (lambda bgr: bgr, lambda box: box),
        (lambda bgr: exposed(bgr, 0.75), lambda box: box),
        (lambda bgr: cv2.transform(bgr, np.diag([1.15, 1, 0.9])), lambda box: box),
        (lambda bgr: cv2.resize(bgr, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC), lambda box: np.divide(box, 3)),
        (cv2.transpose, lambda box: (box[1], box[0], box[3], box[2])),
        # Another shape of frame, so the scale comes from the board's width.
        (
            lambda bgr: np.pad(bgr.repeat(2, 0).repeat(2, 1), ((0, 0), (0, 700), (0, 0)), "edge"),
            lambda box: np.divide(box, 2),
        ),
    ],
)
def test_defects_are_found_and_named_in_the_inputs_pixels(inspector, change, back):
    assert named_f1(inspector, change, back) >= 0.85


def test_a_defect_is_outlined_and_measured(inspector):
    verdict, truth = inspector.inspect_part(KNOTTY.picture), KNOTTY.defects[0]
    (defect,) = verdict.defects
    assert (verdict.label, verdict.reason, verdict.score) == ("knot", "found 1 knot", defect.confidence)
    assert defect.area_mm2 == pytest.approx(truth.area_mm2, rel=0.4)
    assert defect.length_mm == pytest.approx(truth.length_mm, rel=0.25)
    assert cv2.contourArea(np.array(defect.outline)) == pytest.approx(defect.area_px, rel=0.15)
    assert verdict.box == pytest.approx(KNOTTY.box, abs=6)


def test_a_known_scale_overrules_the_frames_shape(inspector):
    framing = inspector.recipe.model.framing
    scaled = structs.replace(framing, mm_per_pixel=1.0)
    assert scaled.frame(Picture.from_bgr(CLEAR, mm_per_pixel=0.5)).shrink == 2
    assert scaled.frame(Picture.from_bgr(CLEAR)).shrink == 1


@pytest.mark.parametrize(
    ("bgr", "reason"),
    [
        (exposed(CLEAR, 0.3), "too dark"),
        (exposed(CLEAR, 2.5), "blown out"),
        (cv2.GaussianBlur(CLEAR, (0, 0), 2.5), "blurred"),
        (cv2.resize(CLEAR[:20], CLEAR.shape[1::-1]), "belt is empty"),
        (np.full_like(CLEAR, CLEAR[156, 208]), "blank"),
        (np.ascontiguousarray(CLEAR[..., ::-1]), "not like the product"),
        (part("good", 0, size=400), ""),
        (CLEAR[156:157, 208:209], "too few pixels"),
        (CLEAR[150:153], ""),
    ],
)
def test_an_unfit_picture_never_passes_at_any_threshold(inspector, bgr, reason):
    verdict = Inspector(inspector.recipe.with_threshold(math.inf)).inspect(bgr)
    assert verdict.outcome == "unsure"
    assert reason in verdict.reason


def test_an_allowed_defect_is_reported_and_passes(marked_folder, edge_command, tmp_path):
    assert edge_command("train", marked_folder, "-o", tmp_path / "r", "--pass", "KNOT", "--lose", "10").exit_code == 0
    lenient = edge.load_recipe(tmp_path / "r")
    assert lenient.recipe.aim.lose == 0.1
    verdict = Inspector(lenient.recipe.with_threshold(0.3)).inspect_part(KNOTTY.picture)
    assert (verdict.outcome, verdict.label) == ("pass", "knot")


def test_the_commands_take_a_locate_recipe(taught, marked_folder, edge_command, tmp_path):
    result = edge_command("inspect", taught[0], marked_folder / "images" / "0.png", "--json", "--overlay", tmp_path)
    assert json.loads(result.stdout)["outcome"] in ("pass", "reject")
    assert (tmp_path / "0.overlay.jpg").exists()
    assert json.loads(edge_command("evaluate", taught[0], marked_folder, "--json").stdout)["f1"] > 0.9
    assert edge_command("similar", taught[0], marked_folder / "images").exit_code == 2
    assert edge_command("train", marked_folder, "-o", tmp_path / "r", "--method", "gabor").exit_code == 2


def test_the_starter_recipe_opens_by_name_and_finds_a_knot():
    softwood = edge.load_recipe("softwood")
    assert "Kodytek" in softwood.recipe.taught_on.credit
    board = SimulatedBelt(SimConfig(seed=2)).board(BOARDS.index(KNOTTY))
    for turn in (lambda box: box, lambda box: (box[1], box[0], box[3], box[2])):
        bgr = board.picture.read() if turn((0, 1, 0, 0))[1] else cv2.transpose(board.picture.read())
        knots = [turn(defect.box) for defect in softwood.inspect(bgr).defects if "knot" in defect.label]
        assert pair_boxes(knots, [board.defects[0].box])
