"""Choosing a committee by cross-validation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.learn.progress import Progress, counted
from edge.learn.spectra.folding import splits, thinned
from edge.learn.spectra.forecasts import Judge
from edge.learn.spectra.members import SHAPES, Fitter, Member, Shape, features_of, ridges
from edge.models.base import Rows
from edge.models.committee import Committee, Curved
from edge.models.simca import principal_axes
from edge.spectra.pretreatment import Pretreatment, centred

_CHOOSING_ROWS, _CHOOSING_LANDMARKS, _LANDMARKS = 1200, 250, 600
_COMPONENTS = 120
_VOTES, _NOISE_SHARE = 8, 0.3
_MOST_CURVED = 3  # curved members cost time at inspection; straight ones add up to one


class Seat(NamedTuple):
    pretreatment: Pretreatment
    shape: Shape
    ridge: float
    weight: float


def chosen_seats(rows: Rows, pretreatments: Sequence[Pretreatment], progress: Progress) -> list[Seat]:
    """The members to average, by their held-out forecasts."""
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
    votes = _greedy_votes(candidates, judge) + _near_best_votes(candidates, judge, len(rows))
    slowest = [seat for seat, _ in votes.most_common() if seat.shape.width][_MOST_CURVED:]
    kept = [(seat, count) for seat, count in votes.most_common() if count and seat not in slowest]
    return [seat._replace(weight=seat.weight * count / sum(dict(kept).values())) for seat, count in kept]


def _greedy_votes(candidates: dict[Seat, Array], judge: Judge) -> Counter[Seat]:
    """Each vote goes to the member that most improves the forecasts of those before it."""
    votes: Counter[Seat] = Counter()
    total = np.zeros((), np.float32)
    for taken in range(1, _VOTES + 1):
        has_room = sum(bool(seat.shape.width) for seat in votes) < _MOST_CURVED
        allowed = [seat for seat in candidates if has_room or seat in votes or not seat.shape.width]
        seat = allowed[int(np.argmin([judge.loss((total + candidates[each]) / taken) for each in allowed]))]
        votes[seat] += 1
        total = total + candidates[seat]
    return votes


def _near_best_votes(candidates: dict[Seat, Array], judge: Judge, count: int) -> Counter[Seat]:
    """Votes shared among the members that `count` rows cannot tell from the best."""
    losses = np.array([judge.loss(scores) for scores in candidates.values()])
    noise = _NOISE_SHARE * np.sqrt(losses.min() / count) + 1e-12
    priors = [1 / (len(SHAPES) - 1) if seat.shape.width else 1 for seat in candidates]
    shares = np.exp((losses.min() - losses) / noise) * priors
    return Counter(dict(zip(candidates, np.rint(_VOTES * shares / shares.sum()).astype(int).tolist(), strict=True)))


def taught_committee(rows: Rows, seats: Sequence[Seat], progress: Progress) -> tuple[Committee, Array]:
    """The committee, and its scores on each row when that was held out, in folds that did not choose it."""
    spaces = {each: _components(each, rows) for each in dict.fromkeys(seat.pretreatment for seat in seats)}
    scores = np.zeros((len(rows), rows.classes))
    members: list[Member] = []
    for seat in counted(seats, len(seats), "Cross-validating", progress):
        points = spaces[seat.pretreatment][2]
        scores += seat.weight * _held_out(points, rows, {seat.shape: [seat.ridge]}, _LANDMARKS, 99)[seat.shape][0]
        members += Fitter(points, rows.labels, _LANDMARKS).fitted(seat.shape, [seat.ridge])
    factor = Judge(rows).calibrated(scores)[0]
    seats = [seat._replace(weight=seat.weight * factor) for seat in seats]
    return _folded(rows, seats, members, spaces).bounded(rows.vectors, centred(rows.vectors)[1]), scores * factor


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
