import pytest

from edge.inspection.merging import merged
from edge.messages import Defect, Verdict

BOARD = (0, 0, 1000, 100)


def defect(x, width=20, label="knot", confidence=0.9):
    outline = [(x, 40), (x + width, 40), (x + width, 50), (x, 50)]
    sizes = {"length_px": float(width), "area_px": 10 * width, "length_mm": width / 2}
    return Defect(label=label, confidence=confidence, box=(x, 40, width, 10), outline=outline, **sizes)


def views(*defects, outcomes=None):
    """Four views of 400 pixels, 200 apart."""
    defects = [*defects, *[[]] * (4 - len(defects))]
    return [
        Verdict(
            source="belt",
            outcome=(outcomes or {}).get(at, "reject" if found else "pass"),
            label=found[0].label if found else "clear",
            score=max((each.confidence for each in found), default=0.01),
            box=(200 * at, 0, 400, 100),
            defects=found,
        )
        for at, found in enumerate(defects)
    ]


def test_a_defect_in_two_views_counts_once_under_its_surer_name():
    verdict = merged(views([defect(300, label="stain", confidence=0.5)], [defect(301)]), BOARD, ["clear"])
    assert (verdict.outcome, verdict.reason, verdict.box, len(verdict.defects)) == ("reject", "found 1 knot", BOARD, 1)


@pytest.mark.parametrize(
    ("x", "confidence", "outcome"), [(300, 0.5, "pass"), (300, 0.95, "reject"), (50, 0.35, "reject")]
)
def test_a_doubtful_finding_needs_the_other_view_if_there_is_one(x, confidence, outcome):
    verdict = merged(views([defect(x, confidence=confidence)]), BOARD, ["clear"])
    assert (verdict.outcome, bool(verdict.defects)) == (outcome, outcome == "reject")


def test_a_crack_longer_than_a_view_is_one_defect_of_its_whole_length():
    pieces = [[defect(x, width, "crack")] for x, width in ((100, 300), (200, 400), (400, 300), (600, 100))]
    (crack,) = merged(views(*pieces), BOARD, ["clear"]).defects
    assert (crack.box, crack.length_mm, crack.area_px) == ((100, 40, 600, 10), 300, 6000)


def test_an_allowed_defect_passes():
    assert merged(views([defect(300)], [defect(300)]), BOARD, ["clear", "knot"]).outcome == "pass"


@pytest.mark.parametrize(
    ("outcomes", "outcome"),
    [
        ({1: "unsure"}, "pass"),
        ({0: "unsure"}, "unsure"),
        ({1: "unsure", 2: "error"}, "error"),
        ({2: "reject"}, "reject"),
    ],
)
def test_every_stretch_must_have_been_judged(outcomes, outcome):
    assert merged(views(outcomes=outcomes), BOARD, ["clear"]).outcome == outcome


def test_a_stretch_that_no_view_showed_never_passes():
    assert merged(views()[::3], BOARD, ["clear"]).outcome == "unsure"
