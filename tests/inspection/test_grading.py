import json

import cv2
import pytest
from msgspec import structs

import edge
from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig, load_config
from edge.demo import marked_boards
from edge.errors import WrongCallError
from edge.inspection.inspector import Inspector
from edge.learn.boards import Board, TrueDefect, evaluate_boards
from edge.learn.locate import teach_locator
from edge.messages import Defect, Verdict
from tests.parts import part

SAWMILL = """
[station]
mm_per_pixel = 1
[grading]
grades = ["A", "B"]
rules = [
    { defect = "Live knot", under_mm = 15, grade = "a" },
    { defect = ["live_knot", "dead knot"], under_mm = 40, at_most = 3, grade = "B" },
    { defect = "crack", under_mm = 200, grade = "B" },
    { defect = "crack", within_mm_of_end = 50, grade = "reject", name = "end split" },
    { defect = "any", within_mm_of_edge = 5, grade = "reject" },
    { defect = "resin", grade = "A" },
    { defect = "resin", more_than = 1, grade = "B" },
]
"""
KNOTS_PASS = '[[grading.rules]]\ndefect = "knot"\nunder_mm = 100\ngrade = "B"'


@pytest.fixture
def config_of(tmp_path):
    def written(text):
        (tmp_path / "line.toml").write_text(text)
        return load_config(tmp_path / "line.toml")

    return written


@pytest.fixture(scope="module")
def board_recipe():
    belt = SimulatedBelt(SimConfig(seed=1, defective_share=0.7, width_px=416, height_px=312))
    return teach_locator(marked_boards(belt, range(24))).recipe


def found(label, length_mm, x=500, y=50):
    return Defect(label=label, confidence=0.9, box=(100 + x, 20 + y, length_mm, 8))


def board_with(*defects, outcome="reject"):
    return Verdict(source="board", outcome=outcome, box=(100, 20, 2000, 150), defects=list(defects))


@pytest.mark.parametrize(
    ("defects", "grade", "reason"),
    [
        ([found("live_knot", 14)], "A", 'live_knot of 14.0 mm is grade A by rule 1 "Live knot under 15 mm"'),
        ([found("live_knot", 15)], "B", "by rule 2"),
        ([found("live_knot", 14), found("dead_knot", 9)], "B", "dead_knot of 9.0 mm is grade B"),
        ([found("live_knot", 40)], "reject", "no rule allows live_knot of 40.0 mm"),
        ([found("dead_knot", 20)] * 3, "B", "by rule 2"),
        ([found("dead_knot", 20)] * 4, "reject", "4 defects are too many for rule 2"),
        ([found("crack", 100, x=51)], "B", "by rule 3"),
        ([found("crack", 100, x=50)], "reject", 'is a reject by rule 4 "end split"'),
        ([found("crack", 100, x=1860)], "reject", "end split"),
        ([found("live_knot", 10, y=140)], "reject", 'rule 5 "any within 5 mm of an edge"'),
        ([found("resin", 90)], "A", "by rule 6"),
        ([found("resin", 90)] * 2, "B", "by rule 7"),
        ([found("live_knot", 10), found("marrow", 30)], "reject", "no rule allows marrow"),
    ],
)
def test_a_board_gets_the_worst_grade_whatever_the_rules_order(config_of, defects, grade, reason):
    config = config_of(SAWMILL)
    inspector = edge.load_recipe("softwood", config)
    verdict = inspector.graded(board_with(*defects), None)
    assert (verdict.grade, verdict.outcome) == (grade, "reject" if grade == "reject" else "pass")
    assert reason in verdict.reason
    assert (verdict.score > inspector.recipe.model.threshold) == (grade == "reject")
    backwards = structs.replace(config.grading, rules=config.grading.rules[::-1])
    assert Inspector(inspector.recipe, grading=backwards).graded(board_with(*defects), 1).grade == grade


def test_a_clear_board_is_the_best_and_doubt_is_never_lifted(config_of):
    inspector = edge.load_recipe("softwood", config_of(SAWMILL))
    assert inspector.graded(board_with(outcome="pass"), 1).grade == "A"
    for outcome in ("unsure", "error"):
        verdict = board_with(found("live_knot", 10), outcome=outcome)
        assert inspector.graded(verdict, 1) == verdict


def test_an_upright_board_has_its_ends_above_and_below(config_of):
    crack = Defect(label="crack", confidence=0.9, box=(20, 500, 4, 100))
    upright = Verdict(source="board", outcome="reject", box=(0, 0, 150, 2000), defects=[crack])
    assert edge.load_recipe("softwood", config_of(SAWMILL)).graded(upright, 1).grade == "B"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('defect = "crak", grade = "A"', "names 'crak', which the recipe was not taught; did you mean crack"),
        ('defect = "crack", grade = "D"', "grade is 'D', which is no grade; give A, B, C or reject"),
        ('defect = "crack", under_mm = 9, grade = "A"', "is in mm, but the scale is not known; set mm_per_pixel"),
        ('defect = "crack", under_mm = 9, at_least_mm = 9, grade = "A"', "under_mm is 9, so nothing fits the rule"),
        ('grade = "A"', "defect is missing"),
        ('defect = [], grade = "A"', "give a name in quotes"),
    ],
)
def test_a_rule_that_cannot_be_right_is_refused_at_load(config_of, rule, message):
    with pytest.raises(WrongCallError, match=message):
        edge.load_recipe("softwood", config_of(f"grading.rules = [{{ {rule} }}]"))


def test_a_source_that_fails_to_give_its_scale_passes_nothing(config_of):
    config = config_of(SAWMILL.replace("mm_per_pixel = 1", ""))
    inspector = edge.load_recipe("softwood", config, scale_from_source=True)
    inspector.warm_up()
    assert inspector.graded(board_with(found("live_knot", 10)), None).outcome == "error"


def test_the_recipes_scale_serves_a_picture_without_one(board_recipe, config_of):
    boards = map(SimulatedBelt(SimConfig(seed=2)).board, range(30))  # twice as fine as was taught
    board = next(board for board in boards if [defect.label for defect in board.defects] == ["knot"])
    verdict = Inspector(board_recipe, grading=config_of(KNOTS_PASS).grading).inspect(board.picture.read())
    assert (verdict.outcome, verdict.grade) == ("pass", "B")
    assert verdict.defects[0].length_mm == pytest.approx(board.defects[0].length_mm, rel=0.3)


def test_evaluation_grades_the_truth_too_and_its_curve_is_what_each_threshold_does(board_recipe, config_of):
    rules, belt = config_of(KNOTS_PASS).grading, SimulatedBelt(SimConfig(seed=2, width_px=416, height_px=312))
    boards = [
        Board(board.picture, [TrueDefect(defect.label, defect.box) for defect in board.defects])
        for board in map(belt.board, range(24))
    ]
    good = [board for board in boards if all(defect.label == "knot" for defect in board.defects)]
    assert any(board.defects for board in good)
    evaluation = evaluate_boards(Inspector(board_recipe, grading=rules), boards)
    assert (evaluation.frames.false_rejects.of, evaluation.frames.escapes.of) == (len(good), 24 - len(good))
    assert sum(each.is_missorted for each in evaluation.mistakes) == (
        evaluation.frames.false_rejects.count + evaluation.frames.escapes.count
    )
    for point in evaluation.curve:
        inspector = Inspector(board_recipe.with_threshold(point.threshold), grading=rules)
        lost = sum(inspector.inspect_part(board.picture).outcome != "pass" for board in good)
        assert point.false_rejects == pytest.approx(lost / len(good))


def test_each_class_gets_a_grade(recipe_path, parts_folder, edge_command, tmp_path):
    config = tmp_path / "line.toml"
    config.write_text('grading.rules = [{ label = "good", grade = "A" }, { label = "SPOTTED", grade = "C" }]')
    cv2.imwrite(str(tmp_path / "woven.png"), part("woven", 1))
    pictures = (parts_folder / "good" / "100.png", parts_folder / "spotted" / "100.png", tmp_path / "woven.png")
    lines = edge_command("inspect", recipe_path, *pictures, "--config", config).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["PASS", "PASS", "UNSURE"]
    assert [line[-7:] for line in lines[:2]] == ["grade A", "grade C"]
    evaluation = json.loads(edge_command("evaluate", recipe_path, parts_folder, "--config", config, "--json").stdout)
    assert (evaluation["passing"], evaluation["false_rejects"]["of"]) == (["good", "spotted"], 12)


def test_classes_have_no_size(recipe_path, config_of):
    with pytest.raises(WrongCallError, match="under_mm is set, but a classify recipe neither measures nor counts"):
        edge.load_recipe(recipe_path, config_of(KNOTS_PASS.replace("knot", "spotted")))
