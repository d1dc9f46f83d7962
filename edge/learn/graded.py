"""What grading rules change when whole parts are scored: they also say which of the marked parts are good."""

from collections.abc import Sequence

from msgspec import structs

from edge.config.grading import REJECT, name_key
from edge.inspection.inspector import Inspector
from edge.inspection.rules import Measured
from edge.messages import Box, Defect, Verdict
from edge.picture import Picture


def rules_pass(
    inspector: Inspector, picture: Picture, marks: Sequence[tuple[str, Box | None]], verdict: Verdict
) -> bool:
    """Marks do not outline the part, so its ends and edges are those that were found."""
    assert inspector.grading is not None
    labels = {name_key(label): label for label in inspector.grading.labels}
    measured = []
    for name, box in marks:
        label = "anomaly" if inspector.recipe.task == "anomaly" else labels.get(name_key(name))
        if label is None or box is None or verdict.outcome == "error":
            return False
        part, marked = verdict.box or picture.box, Defect(label=label, confidence=1, box=box)
        measured.append(Measured.of(marked, part, picture.mm_per_pixel or 0, inspector.runs_down(picture, part)))
    return inspector.grading.ruling(measured).grade != REJECT


def scored_for_the_curve(inspector: Inspector, pictures: Sequence[Picture], verdicts: list[Verdict]) -> list[Verdict]:
    """A part that the rules pass is scored by the stricter threshold at which fainter findings would reject it."""
    if inspector.grading is None or inspector.recipe.task != "locate":
        return verdicts
    strictest = inspector.with_threshold(0)
    return [
        structs.replace(verdict, score=strictest.inspect_part(picture).score) if verdict.outcome == "pass" else verdict
        for picture, verdict in zip(pictures, verdicts, strict=True)
    ]
