"""Grading rules applied to a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from edge.config.grading import REJECT, GradingConfig, name_key
from edge.errors import WrongCallError
from edge.inspection.anomaly import Anomaly
from edge.inspection.classify import Classify
from edge.inspection.locate import Locate
from edge.inspection.rules import Measured, Rule
from edge.inspection.spectral import Spectral
from edge.messages import Verdict, not_inspected
from edge.vision.gauge import Gauge

NO_SCALE = "but the scale is not known; set mm_per_pixel under [station], or a profile under [calibration]"


class Ruling(NamedTuple):
    grade: str
    reason: str | None = None
    culprit: int = 0  # which defect decided


class Grading:
    """A file's rules, checked against what a recipe can find."""

    def __init__(self, config: GradingConfig, model: Classify | Locate | Anomaly | Spectral) -> None:
        self._model, self._grades = model, (*config.grades, REJECT)
        self.labels = ("anomaly",) if isinstance(model, Anomaly) else model.classes
        ranks = list(map(name_key, self._grades))
        self._rules = [
            Rule.of(number, rule, self.labels, ranks.index(name_key(rule.grade)))
            for number, rule in enumerate(config.rules, 1)
        ]
        self.rule_in_mm = next((rule for rule in self._rules if rule.needs_scale), None)
        for rule in self._rules:
            if isinstance(model, Classify | Spectral) and rule.conditions:
                raise WrongCallError(
                    f"grading.rules[{rule.number}].{rule.conditions[0]} is set, but a "
                    f"{model.__struct_config__.tag} recipe neither measures nor counts defects; "
                    "remove it, or teach a locate recipe"
                )

    @property
    def passing_classes(self) -> tuple[str, ...]:
        return tuple(sorted(label for label in self.labels if self.ruling([Measured(label)]).grade != REJECT))

    def graded(
        self, verdict: Verdict, mm_per_pixel: float | None, runs_down: bool | None = None, gauge: Gauge | None = None
    ) -> Verdict:
        """Unless `runs_down` says which way the part lies, its length is its box's longer side."""
        if verdict.outcome not in ("pass", "reject"):
            return verdict
        if isinstance(self._model, Classify | Spectral):
            return self._graded_class(verdict)
        if self.rule_in_mm and not mm_per_pixel:
            return not_inspected(verdict.source, f"{verdict.source}: {self.rule_in_mm} is in mm, {NO_SCALE}")
        if verdict.outcome == "reject" and not self._is_for_its_defects(verdict):
            return structs.replace(verdict, grade=REJECT)
        if not verdict.defects:
            return structs.replace(verdict, grade=self._grades[0])
        defects = sorted(verdict.defects, key=lambda defect: -defect.confidence)
        true = structs.replace(verdict, defects=defects)
        true = gauge.straightened(true) if gauge else true
        part = true.box or (0, 0, 0, 0)
        runs_down = part[3] > part[2] if runs_down is None else runs_down
        measured = [Measured.of(defect, part, mm_per_pixel or 0, runs_down) for defect in true.defects]
        grade, reason, culprit = self.ruling(measured)
        score = verdict.score if grade == REJECT else 0.0
        if grade == REJECT and isinstance(self._model, Locate):
            # The highest threshold that leaves enough defects to reject it.
            score = next(d.confidence for n, d in enumerate(defects, 1) if self.ruling(measured[:n]).grade == REJECT)
        worst = defects[culprit]
        return structs.replace(
            verdict,
            outcome="reject" if grade == REJECT else "pass",
            grade=grade,
            reason=reason,
            label=worst.label,
            confidence=worst.confidence,
            score=score,
            defects=sorted(verdict.defects, key=lambda defect: defect is not worst),
        )

    def ruling(self, defects: Sequence[Measured]) -> Ruling:
        """The worst grade that any defect gets. Of the rules that fit one, an exception overrides the wider rule."""
        counts = {rule.number: sum(map(rule.fits, defects)) for rule in self._rules}
        holding = [rule for rule in self._rules if rule.holds_for(counts[rule.number])]
        worst_rank, worst = -1, Ruling(self._grades[0])
        for index, defect in enumerate(defects):
            fitting = [rule for rule in holding if rule.fits(defect)]
            if not fitting:
                for rule in self._rules:
                    if rule.fits(defect) and counts[rule.number] > (rule.config.at_most or len(defects)):
                        return Ruling(REJECT, f"{counts[rule.number]} defects are too many for {rule}", index)
                return Ruling(REJECT, f"no rule allows {defect}", index)
            standing = [rule for rule in fitting if not any(other.is_exception_to(rule) for other in fitting)]
            rule = max(standing, key=lambda rule: rule.rank)
            if rule.rank > worst_rank:
                grade = self._grades[rule.rank]
                reason = f"{defect} is {'a reject' if grade == REJECT else f'grade {grade}'} by {rule}"
                worst_rank, worst = rule.rank, Ruling(grade, reason, index)
        return worst

    def _graded_class(self, verdict: Verdict) -> Verdict:
        grade, reason, _ = self.ruling([Measured(verdict.label or "")])
        return structs.replace(verdict, outcome="reject" if grade == REJECT else "pass", grade=grade, reason=reason)

    def _is_for_its_defects(self, verdict: Verdict) -> bool:
        """An anomaly recipe also rejects for size, and is then surer of that than of any spot on the surface."""
        least = verdict.confidence - 1e-9 if isinstance(self._model, Anomaly) else 0
        return any(defect.confidence >= least for defect in verdict.defects)
