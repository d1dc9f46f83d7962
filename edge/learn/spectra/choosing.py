"""Choosing a committee by cross-validation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.learn.progress import Progress, counted
from edge.learn.spectra.folding import splits, thinned
from edge.learn.spectra.members import SHAPES, Fitter, Member, Shape, features_of, ridges
from edge.models.base import Rows, softmax
from edge.models.committee import Committee, Curved
from edge.models.simca import principal_axes
from edge.spectra.pretreatment import Pretreatment

_CHOOSING_ROWS, _CHOOSING_LANDMARKS, _LANDMARKS = 1200, 250, 600
_COMPONENTS = 120
_SEATS, _MOST_CURVED = 8, 3  # curved members cost time at inspection; straight ones add up to one


class Seat(NamedTuple):
    pretreatment: Pretreatment
    shape: Shape
    ridge: float
    weight: float


def chosen_seats(rows: Rows, pretreatments: Sequence[Pretreatment], progress: Progress) -> list[Seat]:
    """Each seat goes to the member that most improves the committee's held-out forecasts."""
    rows = thinned(rows, _CHOOSING_ROWS)
    repeats = min(3, max(1, 300 // len(rows)))
    judge = Judge(rows, repeats)
    candidates: dict[Seat, Array] = {}
    for pretreatment in counted(pretreatments, len(pretreatments), "Trying pre-treatments", progress):
        points = _components(pretreatment, rows)[2]
        trials = {shape: ridges(shape) for shape in SHAPES}
        held_out = [_held_out(points, rows, trials, _CHOOSING_LANDMARKS, seed) for seed in range(repeats)]
        for shape in SHAPES:
            scores = np.concatenate([each[shape] for each in held_out], axis=1)
            factors, losses = zip(*map(judge.calibrated, scores), strict=True)
            best = int(np.argmin(losses))
            candidates[Seat(pretreatment, shape, trials[shape][best], factors[best])] = scores[best] * factors[best]
    seats: Counter[Seat] = Counter()
    total = np.zeros(())
    for taken in range(1, _SEATS + 1):
        has_room = sum(bool(seat.shape.width) for seat in seats) < _MOST_CURVED
        allowed = [seat for seat in candidates if has_room or seat in seats or not seat.shape.width]
        seat = allowed[int(np.argmin([judge.loss((total + candidates[each]) / taken) for each in allowed]))]
        seats[seat] += 1
        total = total + candidates[seat]
    return [seat._replace(weight=seat.weight * count / _SEATS) for seat, count in seats.most_common()]


def taught_committee(rows: Rows, seats: Sequence[Seat], progress: Progress) -> tuple[Committee, Array]:
    """The committee, and its scores on each row when that was held out, in folds that did not choose it."""
    spaces = {each: _components(each, rows) for each in dict.fromkeys(seat.pretreatment for seat in seats)}
    scores, members = np.zeros((len(rows), rows.classes)), []
    for seat in counted(seats, len(seats), "Cross-validating", progress):
        points = spaces[seat.pretreatment][2]
        scores += seat.weight * _held_out(points, rows, {seat.shape: [seat.ridge]}, _LANDMARKS, 99)[seat.shape][0]
        members += Fitter(points, rows.labels, _LANDMARKS).fitted(seat.shape, [seat.ridge])
    factor = Judge(rows).calibrated(scores)[0]
    seats = [seat._replace(weight=seat.weight * factor) for seat in seats]
    return _folded(rows, seats, members, spaces), scores * factor


class Judge:
    """Scores held-out forecasts, with every class counting alike."""

    def __init__(self, rows: Rows, repeats: int = 1) -> None:
        self._weights = np.tile(rows.balancing_weights(), repeats) / (repeats * len(rows))
        self._truth = np.eye(rows.classes, dtype=np.float32)[np.tile(rows.labels, repeats)]
        # As in Platt's method, or a clean split would claim certainty.
        doubt = 1 / (len(np.unique(rows.groups)) + 2)
        self._doubted = self._truth * (1 - doubt) + doubt / rows.classes

    def loss(self, scores: Array) -> float:
        """Brier's, which one wrong label cannot dominate."""
        return float(self._weights @ ((_probabilities(scores) - self._truth) ** 2).sum(axis=1))

    def calibrated(self, scores: Array) -> tuple[float, float]:
        """The factor on `scores` under which the labels are likeliest, and the loss with it."""
        scores = scores - scores.max(axis=1, keepdims=True)
        # Beyond the runner-up, how far behind a class is says nothing about the doubt.
        behind = np.partition(scores, -2, axis=1)[:, -2:-1]
        target = self._weights @ (
            (self._truth * scores).sum(axis=1) + (self._doubted - self._truth).max() * behind[:, 0]
        )
        unit, low, high = 1 / (-float(behind.mean()) + 1e-20), -5.0, 6.0
        for _ in range(8):
            middle = (low + high) / 2
            expected = self._weights @ np.einsum("ij,ij->i", _probabilities(scores * (unit * 2.0**middle)), scores)
            low, high = (middle, high) if expected < target else (low, middle)
        factor = unit * 2.0 ** ((low + high) / 2)
        return factor, self.loss(scores * factor)


def _probabilities(scores: Array) -> Array:
    return softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))  # denormals are slow


def _components(pretreatment: Pretreatment, rows: Rows) -> tuple[Array, Array, Array]:
    """The mean, the axes and the rows' points. Labels play no part, so all folds share them."""
    treated = pretreatment.applied(rows.vectors)
    mean, axes, _ = principal_axes(treated, _COMPONENTS)
    return mean, axes, treated @ axes - mean @ axes


def _held_out(
    points: Array, rows: Rows, trials: dict[Shape, Sequence[float]], landmarks: int, seed: int
) -> dict[Shape, Array]:
    """For each shape, scores [ridges, n, classes]."""
    scores = {shape: np.zeros((len(each), len(rows), rows.classes), np.float32) for shape, each in trials.items()}
    for taught, tested in splits(rows, seed):
        fitter = Fitter(points[taught], rows.labels[taught], landmarks)
        for shape, each in trials.items():
            members = list(fitter.fitted(shape, each))
            features = features_of(points[tested], members[0].axes, members[0].landmarks)
            scores[shape][:, tested] = [features @ member.weights + member.bias for member in members]
    return scores


def _folded(
    rows: Rows, seats: Sequence[Seat], members: Sequence[Member], spaces: dict[Pretreatment, tuple[Array, Array, Array]]
) -> Committee:
    """Every linear step, from the filter on, as one matrix."""
    columns = [np.zeros((rows.vectors.shape[1], rows.classes)) for _ in range(2)]
    offsets, divided, curved = [np.zeros(rows.classes) for _ in range(2)], [False, True], []
    for seat, member in zip(seats, members, strict=True):
        mean, axes, _ = spaces[seat.pretreatment]
        offsets[0] -= seat.weight * member.bias
        if member.axes is None or member.landmarks is None:
            matrix = seat.weight * axes @ member.weights
            columns[seat.pretreatment.snv] += seat.pretreatment.folded(matrix)
            offsets[0] += mean @ matrix
            continue
        columns.append(seat.pretreatment.folded(axes @ member.axes))
        offsets.append(mean @ axes @ member.axes)
        divided.append(seat.pretreatment.snv)
        landmarks = np.ascontiguousarray(member.landmarks, np.float32)
        weights = np.ascontiguousarray(seat.weight * member.weights, np.float32)
        curved.append(Curved(landmarks=landmarks, half_squares=(landmarks**2).sum(axis=0) / 2, weights=weights))
    centre, projection = rows.vectors.mean(axis=0), np.hstack(columns)
    return Committee(
        centre=centre,
        projection=np.ascontiguousarray(projection, np.float32),
        centre_points=centre @ projection,
        divided=np.repeat(divided, [len(each) for each in offsets]),
        offsets=np.concatenate(offsets),
        curved=tuple(curved),
    )
