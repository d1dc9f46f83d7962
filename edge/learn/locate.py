"""From marked frames to a `locate` recipe."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.locate import Locate
from edge.inspection.recipe import Recipe, TaughtOn
from edge.kernels.cells import CELL
from edge.learn.cell_samples import Lesson, cell_samples
from edge.learn.marked import Marked, MarkedSet
from edge.learn.progress import Progress, silent, worked
from edge.learn.sightings import Sighting, second_look
from edge.learn.teach import Taught, passing_classes, who_passes
from edge.learn.tuning import tuned
from edge.learn.working_scale import Build, builds, shrink_for
from edge.messages import CLEAR
from edge.models.perceptron import Perceptron
from edge.models.tradeoff import Aim, Tradeoff
from edge.vision.fitness import Fitness, signs
from edge.vision.framing import Framing, Glance

R = TypeVar("R")
LEAST_DEFECTIVE_FRAMES = 4
_ENOUGH_DEFECTS, _ENOUGH_CLEAR = 15, 10
_CELLS_A_PASS = 6_000_000  # small sets get more variations of each frame, up to about this many cells
_MOST_CELL_SAMPLES = 1_200_000


class _Survey(NamedTuple):
    frame: Marked
    glance: Glance
    defects: list[Build]


def teach_locator(
    marked: MarkedSet, passing: Sequence[str] = (), progress: Progress = silent, aim: Aim | None = None
) -> Taught:
    """`passing` names the defects that are reported but allowed."""
    passes = (CLEAR, *passing_classes(marked.classes, [name for name in passing if name != CLEAR]))
    results = worked(_survey, marked.frames, "Looking at the frames", progress)
    surveys = [result for result in results if isinstance(result, _Survey)]
    if (defective := sum(bool(survey.defects) for survey in surveys)) < LEAST_DEFECTIVE_FRAMES:
        raise EdgeError(
            f"{defective} readable frames have a defect marked; give {LEAST_DEFECTIVE_FRAMES} at least, better 40, "
            "or teach from good parts alone with --task anomaly"
        )
    defects = [defect for survey in surveys for defect in survey.defects]
    shrink = shrink_for(defects, float(np.median([max(survey.glance.size) for survey in surveys])))
    teacher = _Teacher(
        surveys, Framing.of((survey.glance for survey in surveys), shrink), len(marked.classes), progress
    )

    fitness, net, sightings = teacher.first_looks()
    progress("Teaching the second look", 0, 1)
    second = second_look(sightings, marked.classes, passes)
    model = Locate(
        classes=marked.classes,
        passing=passes,
        threshold=second.threshold,
        framing=teacher.framing,
        fitness=fitness,
        net=net,
        confirm=second.confirm,
        name=second.name,
    )
    frames = {CLEAR: len(surveys) - defective, "defective": defective}
    recipe = Recipe(
        model=model,
        taught_on=TaughtOn.now(frames, {"f1": second.f1, "named_f1": second.named_f1}),
        tradeoff=Tradeoff.of(second.good_scores, second.bad_scores) if len(second.good_scores) else None,
    )

    counts = Counter(marked.classes[defect.kind - 1] for defect in defects)
    width, height = map(round, teacher.framing.size)
    summary = [
        f"Defects: {', '.join(f'{count} {name}' for name, count in counts.most_common())}",
        f"Frames: {defective} with defects, {len(surveys) - defective} clear; working at {width}x{height} (1/{shrink})",
        f"F1: {second.f1:.3f}, with the right name {second.named_f1:.3f} (each half judged by the other half)",
        *who_passes(marked.classes, passes),
    ]
    unreadable = [result for result in results if isinstance(result, str)]
    return Taught(
        tuned(recipe, aim) if aim else recipe, unreadable, _advice(marked, counts, len(second.good_scores)), summary
    )


def _survey(frame: Marked) -> _Survey | str:
    """An error's text for a picture that cannot be read. Faulty marks stop the teaching."""
    try:
        glance = Glance.at(frame.picture)
    except EdgeError as error:
        return str(error)
    finally:
        frame.picture.release()
    return _Survey(frame, glance, builds(frame.marks()))


@dataclass(frozen=True)
class _Teacher:
    """The passes over the frames. Each reads them anew, so that memory does not grow with their number."""

    surveys: list[_Survey]
    framing: Framing
    classes: int
    progress: Progress

    def first_looks(self) -> tuple[Fitness, Perceptron, list[Sighting]]:
        """The net that is taught on all frames, and what nets taught on each half see in the other."""
        frames = len(self.surveys)
        cells = frames * self.framing.size[0] * self.framing.size[1] / CELL**2
        variations = int(np.clip(round(_CELLS_A_PASS / cells), 2, 6))
        count = int(np.clip(220_000 / frames, 20, 300))
        seen = np.bincount([each.kind for survey in self.surveys for each in survey.defects]).clip(1)
        emphasis = np.minimum((seen.max() / seen) ** 0.3, 3)  # or a rare kind would never be suspected

        def plain(index: int, lesson: Lesson, rng: np.random.Generator) -> tuple[Array, tuple[Array, Array]]:
            return signs(lesson.framed), cell_samples(lesson, count, emphasis, rng, None)

        all_signs, samples = zip(*self._each(plain, "Sampling cells"), strict=True)
        vectors, labels = map(np.concatenate, zip(*samples, strict=True))
        rough = self._net(vectors, labels, 1000)

        def hard(index: int, lesson: Lesson, rng: np.random.Generator) -> tuple[Array, ...]:
            varied = (lesson.varied(self.framing.part_colour, rng) for _ in range(variations))
            found = [samples[index], *(cell_samples(each, count, emphasis, rng, rough) for each in varied)]
            vectors, labels = map(np.concatenate, zip(*found, strict=True))
            kept = rng.permutation(len(labels))[: _MOST_CELL_SAMPLES * 4 // frames]
            return vectors[kept], labels[kept], np.full(len(kept), halves[index], np.int8)

        # Dealt out in the order of their defects, so that each half has some of every kind.
        halves = np.argsort(sorted(range(frames), key=lambda at: sorted(d.kind for d in self.surveys[at].defects))) % 2
        vectors, labels, half = map(np.concatenate, zip(*self._each(hard, "Sampling hard cells"), strict=True))
        steps = int(np.clip(len(labels) / 70, 1500, 12_000))
        subsets = [np.arange(len(half)), np.flatnonzero(half == 1), np.flatnonzero(half == 0)]
        net, *without = worked(lambda rows: self._net(vectors, labels, steps, rows), subsets, "Teaching", self.progress)

        def sight(index: int, lesson: Lesson, rng: np.random.Generator) -> list[Sighting]:
            shown = (
                lesson.varied(self.framing.part_colour, rng) if copy else lesson for copy in range(min(variations, 4))
            )
            return [Sighting.of(index, not copy, without[halves[index]], each) for copy, each in enumerate(shown)]

        return Fitness.of(all_signs), net, [each for found in self._each(sight, "Cross-validating") for each in found]

    def _net(self, vectors: Array, labels: Array, steps: int, rows: Array | None = None) -> Perceptron:
        # The fewer defects there are to learn from, the more noise it takes not to learn them by heart.
        noise = min(0.9, 10 / np.sqrt(sum(len(survey.defects) for survey in self.surveys)))
        return Perceptron.fit(vectors, labels, self.classes + 1, steps=steps, noise=noise, rows=rows)

    def _each(self, work: Callable[[int, Lesson, np.random.Generator], R], stage: str) -> list[R]:
        def on_frame(index: int) -> R:
            frame = self.surveys[index].frame
            framed = self.framing.frame(frame.picture)
            frame.picture.release()
            lesson = Lesson.of(framed, frame.marks())
            return work(index, lesson, np.random.default_rng((index, len(stage))))

        return worked(on_frame, range(len(self.surveys)), stage, self.progress)


def _advice(marked: MarkedSet, counts: Counter[str], good: int) -> list[str]:
    advice = []
    if few := [f"{name} ({counts[name]})" for name in marked.classes if counts[name] < _ENOUGH_DEFECTS]:
        advice.append(
            f"few examples of {', '.join(few)}; they may be missed or misnamed, so mark {_ENOUGH_DEFECTS} or more"
        )
    if good < _ENOUGH_CLEAR:
        advice.append(f"only {good} frames would pass, too few to tell the false rejects; add flawless ones")
    return advice
