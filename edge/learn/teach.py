"""From labelled pictures to a `classify` recipe."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from msgspec import structs

from edge.errors import EdgeError, WrongCallError
from edge.inspection.classify import Classify
from edge.inspection.method import Method
from edge.inspection.methods import METHODS
from edge.inspection.recipe import Recipe, TaughtOn
from edge.learn.dataset import Example, class_key
from edge.models.base import Rows
from edge.models.calibration import held_out_scores, sharpness_for
from edge.models.novelty import Novelty
from edge.parallel import in_parallel
from edge.vision.quality import blank_below, contrast

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Taught:
    recipe: Recipe
    balanced_accuracy: float


def teach_classifier(
    examples: Sequence[Example], passing: Sequence[str] = (), method: Method = METHODS["default"]
) -> Taught:
    classes = sorted({example.label for example in examples})
    method = method.adapted([method.read(e.picture) for e in examples[:: 1 + len(examples) // 100]])
    views = [method.view(*method.read(e.picture)) for e in examples]
    labels = np.array([classes.index(e.label) for e in examples])
    rows = Rows(np.array(list(in_parallel(method.describe, views))), labels, np.arange(len(labels)), labels >= 0, len(classes))
    scores = held_out_scores(method.classifier, rows, 5)
    accuracy = float(rows.balancing_weights() @ (scores.argmax(axis=1) == labels) / len(labels))
    model = Classify(
        method=structs.replace(method, classifier=method.classifier.fitted(rows)),
        classes=tuple(classes),
        passing=tuple(c for c in classes if c in passing or c.lower() in ("good", "ok")),
        sharpness=sharpness_for(scores, rows),
        novelty=Novelty.fit(rows),
        blank_below=blank_below(np.array([contrast(view.bgr) for view in views])),
    )
    taught_on = TaughtOn(datetime.now(UTC).isoformat(timespec="seconds"), Counter(e.label for e in examples), {"balanced_accuracy": accuracy})
    return Taught(Recipe(model=model, taught_on=taught_on), accuracy)
