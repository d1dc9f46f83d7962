"""Whether the parts of a recipe fit together.

Kernels check no bounds, and numpy stretches an array of one value over any length, so a misfit may crash or pass parts.
"""

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.inspection.anomaly import Anomaly
from edge.inspection.classify import Classify
from edge.inspection.locate import Locate
from edge.inspection.second_look import Opinion, blocks
from edge.inspection.spectral import Spectral
from edge.kernels.jets import MAPS
from edge.models.base import Classifier
from edge.models.committee import Committee
from edge.models.discriminant import Discriminant
from edge.models.matching import Matching
from edge.models.network import Network
from edge.models.perceptron import Perceptron
from edge.models.prepared import Prepared
from edge.models.support_vectors import SupportVectors
from edge.models.tradeoff import Tradeoff
from edge.models.verification import Verification
from edge.vision import cells
from edge.vision.features.surface import Surface
from edge.vision.fitness import _CHECKS as SIGNS

_MOST_ORDER = 16  # of the polynomial that smooths a spectrum


def check_model(model: Classify | Locate | Anomaly | Spectral) -> None:
    """Raises ValueError, with the field that is wrong."""
    if isinstance(model, Locate | Anomaly):
        _check_framing(model)
    if not isinstance(model, Anomaly):
        _require(0 < len(set(model.classes)) == len(model.classes), "classes")
    match model:
        case Classify():
            _check_classify(model)
        case Locate():
            classes = len(model.classes)
            _check_net(model.net, cells.COUNT, classes + 1)
            _check_opinion(model.confirm, sum(blocks(classes)), 2)
            _check_opinion(model.name, sum(blocks(classes)), classes)
        case Anomaly():
            _floats(model.surface.usual, whitening=(cells.COUNT, cells.COUNT), centre=(cells.COUNT,))
            _check_net(model.surface.blemishes, cells.COUNT, 2)
            widths = [spread.width for spread in (model.scale.peaks, *model.scale.proportions)]
            _require(min(model.scale.peaks.middle, *widths) > 0, "scale")
        case Spectral():
            _check_spectral(model)


def check_tradeoff(tradeoff: Tradeoff) -> None:
    for scores, count in ((tradeoff.good, tradeoff.good_count), (tradeoff.bad, tradeoff.bad_count)):
        is_list = scores.ndim == 1 and scores.dtype.kind == "f" and not np.isnan(scores).any()
        _require(is_list and min(count, 1) <= len(scores) <= count, "tradeoff")
    _require(tradeoff.good_count > 0, "tradeoff")


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"`{name}` does not fit the rest")


def _check(array: Array, name: str, shape: tuple[int, ...], kinds: str = "f") -> None:
    if array.shape != shape or array.dtype.kind not in kinds:
        raise ValueError(f"`{name}` is {array.dtype} of shape {array.shape}, which does not fit the rest")
    if not np.isfinite(array).all():
        raise ValueError(f"`{name}` holds values that are not numbers")


def _floats(owner: Struct, **shapes: tuple[int, ...]) -> None:
    for name, shape in shapes.items():
        _check(getattr(owner, name), name, shape)


def _indices(array: Array, name: str, count: int) -> int:
    """How many there are. They must rise, and stay under `count`."""
    _check(array, name, (array.size,), "i")
    _require(array.size and array[0] >= 0 and array[-1] < count and (np.diff(array) > 0).all(), name)
    return array.size


def _check_framing(model: Locate | Anomaly) -> None:
    framing, (lowest, highest) = model.framing, (model.fitness.lowest, model.fitness.highest)
    _floats(framing, part_colour=(3,))
    _require(min(*framing.size, framing.part_width, framing.mm_per_pixel or 1) > 0, "framing")
    _check(highest, "highest", (len(SIGNS),))
    # Minus infinity switches a sign's lower limit off.
    _require(lowest.shape == highest.shape and lowest.dtype.kind == "f" and (lowest <= highest).all(), "lowest")


def _check_net(net: Perceptron, inputs: int, outputs: int) -> None:
    _require(0 < len(net.weights) == len(net.biases), "weights")
    for weights, biases in zip(net.weights, net.biases, strict=True):
        _check(weights, "weights", (biases.size, inputs))
        _check(biases, "biases", (inputs := biases.size,))
    _require(inputs == outputs, "biases")


def _check_opinion(opinion: Opinion, features: int, classes: int) -> None:
    _floats(opinion, blend=(3 + classes,))
    if judges := opinion.judges:
        known = _indices(judges.known, "known", classes)
        _check_classifier(judges.discriminant, features, known)
        _check_net(judges.net, features, known)


def _check_classify(model: Classify) -> None:
    classes, features, samples = len(model.classes), sum(model.method.blocks()), model.samples
    _require(model.sharpness > 0, "sharpness")
    _require(len(model.likenesses) == classes, "likenesses")
    for step in model.method.features:
        if isinstance(step, Surface):
            _floats(step, mean_=(len(MAPS),), spread_=(len(MAPS),), words_=(step.words, len(MAPS)))
    for likeness in model.likenesses:
        _floats(likeness, mean=(features,), scales=(features,), axes=(features, likeness.axes.shape[-1]))
        _require(likeness.limit > 0, "limit")
    _floats(samples, points=(len(samples.sources), _check_classifier(model.method.classifier, features, classes)))
    _check(samples.labels, "labels", (len(samples.sources),), "i")
    _require(((samples.labels >= 0) & (samples.labels < classes)).all(), "labels")
    if len(samples.jpegs):
        _check(samples.jpegs, "jpegs", (samples.jpegs.size,), "u")
        _check(samples.jpeg_starts, "jpeg_starts", (len(samples.sources) + 1,), "i")


def _check_classifier(step: Classifier, features: int, classes: int) -> int:
    """The length of the points among which it measures distance."""
    if isinstance(step, Discriminant):
        count, length = len(step.landmarks_), step.projection_.shape[-1]
        _floats(step, mean_=(features,), projection_=(features, length), landmarks_=(count, length))
        _floats(step, weights_=(count, classes), bias_=(classes,))
        return length
    length = features
    if isinstance(step, Prepared):
        _check(step.taught_, "taught_", (classes,), "b")
        classes = int(step.taught_.sum())
        if step.select == "entropy":
            length = _indices(step.kept_, "kept_", features)
        if step.scale or step.svd:
            _floats(step, mean_=(length,), factors_=(length,))
        if step.svd:
            _floats(step, axes_=(length, length := step.axes_.shape[-1]))
    if isinstance(step, Matching):
        _floats(step, templates_=(count := len(step.templates_), length))
        _require(_indices(step.starts_, "starts_", count) == classes, "starts_")
        if step.metric == "forstner":
            side = len(step.whitening_)
            _floats(step, whitening_=(side, side), inverse_roots_=(count, side, side))
    if isinstance(step, Verification):
        _floats(step, thresholds_=(len(step.templates_),))
        _check(step.sizes_, "sizes_", (classes,), "i")
    if isinstance(step, Network):
        _floats(step, inner_=(length + 1, step.hidden), outer_=(step.hidden + 1, classes))
    if isinstance(step, SupportVectors):
        _floats(step, support_=(len(step.support_), length), weights_=(len(step.support_), classes), bias_=(classes,))
    return length


def _check_spectral(model: Spectral) -> None:
    simca, treatment, points, classes = model.simca, model.pretreatment, len(model.wavelengths_nm), len(model.classes)
    _floats(model, wavelengths_nm=(points,))
    _require(points > 1 and (np.diff(model.wavelengths_nm) > 0).all(), "wavelengths_nm")
    is_filter = treatment.window % 2 and 0 <= treatment.derivative <= treatment.order < treatment.window <= points
    _require(not treatment.window or (is_filter and treatment.order <= _MOST_ORDER), "pretreatment")
    _require(model.sharpness > 0, "sharpness")
    _require(len(simca.components) == classes, "components")
    rank, scores = simca.basis.shape[-1], classes * max(simca.components)
    _floats(simca, centre=(points,), basis=(points, rank), means=(rank, classes), loadings=(rank, scores))
    _floats(simca, mean_scores=(scores,), mean_squares=(classes,), limits=(classes,))
    _require((simca.limits > 0).all(), "limits")
    if model.committee:
        _check_committee(model.committee, points, classes)


def _check_committee(committee: Committee, points: int, classes: int) -> None:
    columns = (2 * classes + sum(len(member.landmarks) for member in committee.curved),)
    _floats(committee, centre=(points,), projection=(points, *columns))
    _floats(committee, centre_points=columns, offsets=columns, usual=columns, reach=columns)
    _check(committee.divided, "divided", columns, "b")
    for member in committee.curved:
        count = len(member.half_squares)
        _floats(member, landmarks=(len(member.landmarks), count), half_squares=(count,), weights=(count, classes))
