"""Scoring a `classify` recipe on labelled pictures."""

from collections.abc import Sequence

from msgspec import Struct, structs

from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.learn.dataset import Example, class_key
from edge.learn.metrics import LabelScores, Rate, confusion_matrix, label_scores
from edge.learn.progress import Progress, silent, worked
from edge.messages import Verdict


class Judged(Struct, frozen=True):
    truth: str
    verdict: Verdict


class Evaluation(LabelScores, kw_only=True):
    """Labels against the truth, and what the outcomes would do on a line."""

    passing: list[str]
    escapes: Rate  # bad parts that passed
    false_rejects: Rate  # good parts that did not
    unsure: Rate
    errors: list[str]  # pictures that were not inspected; they count as wrong, and as not passed
    mistakes: list[Judged]


def evaluate_classifier(inspector: Inspector, examples: Sequence[Example], progress: Progress = silent) -> Evaluation:
    """A class that the recipe does not know counts as bad, and no label of it can be right."""
    model = inspector.recipe.model
    known = {class_key(name): name for name in model.classes}
    truths = [known.get(class_key(example.label), example.label) for example in examples]
    if not set(truths) & set(model.classes):
        raise EdgeError(
            f"the folders ({', '.join(sorted(set(truths))[:8])}) name no class of {inspector.name}; "
            f"name them {', '.join(model.classes)}"
        )
    verdicts = worked(inspector.inspect_part, [example.picture for example in examples], "Inspecting", progress)
    judged = [Judged(*pair) for pair in zip(truths, verdicts, strict=True)]
    classes = [*model.classes, *sorted(set(truths) - set(model.classes))]
    good = [each.verdict.outcome for each in judged if each.truth in model.passing]
    bad = [each.verdict.outcome for each in judged if each.truth not in model.passing]
    return Evaluation(
        **structs.asdict(label_scores(classes, confusion_matrix(classes, truths, [each.label for each in verdicts]))),
        passing=list(model.passing),
        escapes=Rate.counting(bad.count("pass"), len(bad)),
        false_rejects=Rate.counting(len(good) - good.count("pass"), len(good)),
        unsure=Rate.counting((good + bad).count("unsure"), len(judged)),
        errors=[verdict.reason or "" for verdict in verdicts if verdict.outcome == "error"],
        mistakes=[each for each in judged if each.verdict.label != each.truth],
    )
