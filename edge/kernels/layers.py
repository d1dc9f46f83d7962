"""A perceptron's layers and softmax, on a few hundred vectors at a time so that nothing leaves the cache."""

from collections.abc import Sequence

import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.inputs import packed
from edge.kernels.jit import kernel

_f = np.float32
_CHUNK = 256  # vectors
_PITCH = _CHUNK + 16  # a power of two would put every row in the same few sets of the cache
_TILE = 4  # inputs and outputs: their 16 weights stay in registers, on NEON too
_LINE = 16  # floats in a cache line, and in the widest register


def class_chances(weights: Sequence[Array], biases: Sequence[Array], features: Array, wanted: Array | None) -> Array:
    """float32 [classes, n] for `features` [d, n], through rectified layers of `weights` [outputs, inputs].

    Where `wanted` [n] is zero nothing is computed, and the first class is certain.
    """
    sizes = [len(features), *map(len, biases)]
    wanted = np.ones(features.shape[1], bool) if wanted is None else wanted.reshape(-1) != 0
    shapes = [layer.shape for layer in weights]
    if shapes != list(zip(sizes[1:], sizes, strict=False)) or wanted.shape != features.shape[1:]:
        raise EdgeError(f"the layers {shapes} do not fit features of {list(features.shape)}; teach the recipe again")
    runs = np.flatnonzero(np.append(wanted, False) != np.append(False, wanted))
    layers = np.concatenate([each for pair in zip(weights, biases, strict=True) for each in pair], None, dtype=_f)
    chances = np.zeros((sizes[-1], len(wanted)), _f)
    chances[0] = 1
    _forward(layers, np.array(sizes), packed(features.astype(_f, copy=False)), runs, chances)
    return chances


@kernel
def _forward(layers: Array, sizes: Array, features: Array, runs: Array, chances: Array) -> None:
    """`runs` holds the start and the end of each stretch of wanted vectors."""
    rows = _TILE
    for size in sizes:
        rows = max(rows, size + _TILE)
    memory = np.zeros(2 * rows * _PITCH + _LINE, _f)
    aligned = memory[(_LINE - memory.ctypes.data // 4 % _LINE) % _LINE :]
    pieces, run = np.empty((_CHUNK, 3), np.int64), 0
    while run < len(runs):
        count = filled = 0
        while run < len(runs) and filled < _CHUNK:
            length = min(runs[run + 1] - runs[run], _CHUNK - filled)
            pieces[count, 0], pieces[count, 1], pieces[count, 2] = runs[run], filled, length
            runs[run] += length
            count, filled, run = count + 1, filled + length, run + 2 * (runs[run] == runs[run + 1])
        values, spare = aligned[: rows * _PITCH], aligned[rows * _PITCH :]
        for row in range(len(features)):
            for piece in range(count):
                start, at, length = pieces[piece, 0], row * _PITCH + pieces[piece, 1], pieces[piece, 2]
                for i in range(length):
                    values[uint64(at + i)] = features[row, uint64(start + i)]
        at = 0
        for depth in range(1, len(sizes)):
            inputs, outputs = sizes[depth - 1], sizes[depth]
            _layer(layers[at:], inputs, outputs, values, spare, filled)
            at, values, spare = at + (inputs + 1) * outputs, spare, values
            if depth < len(sizes) - 1:
                _rectify(values[: outputs * _PITCH])
        _softmax(values, len(chances), spare, filled)
        for row in range(len(chances)):
            for piece in range(count):
                start, at, length = pieces[piece, 0], row * _PITCH + pieces[piece, 1], pieces[piece, 2]
                for i in range(length):
                    chances[row, uint64(start + i)] = values[uint64(at + i)]


@kernel
def _layer(layer: Array, inputs: int, outputs: int, values: Array, sums: Array, count: int) -> None:
    """`layer` holds weights, then biases. `values` and `sums` have a row for each unit, and spare ones."""
    for row in range(inputs, inputs + _TILE):
        for i in range(count):
            values[uint64(row * _PITCH + i)] = 0
    last = outputs - 1
    for output in range(0, outputs, _TILE):
        for row in range(output, output + _TILE):
            bias = layer[inputs * outputs + min(row, last)]
            for i in range(count):
                sums[uint64(row * _PITCH + i)] = bias
        for first in range(0, inputs, _TILE):
            a = _four(layer, output * inputs, first, inputs)
            b = _four(layer, min(output + 1, last) * inputs, first, inputs)
            c = _four(layer, min(output + 2, last) * inputs, first, inputs)
            d = _four(layer, min(output + 3, last) * inputs, first, inputs)
            for i in range(count):
                at, to = uint64(first * _PITCH + i), uint64(output * _PITCH + i)
                w, x = values[at], values[at + uint64(_PITCH)]
                y, z = values[at + uint64(2 * _PITCH)], values[at + uint64(3 * _PITCH)]
                for row, (of_w, of_x, of_y, of_z) in enumerate((a, b, c, d)):
                    own = to + uint64(row * _PITCH)
                    sums[own] = sums[own] + of_w * w + of_x * x + of_y * y + of_z * z


@kernel
def _rectify(values: Array) -> None:
    for i in range(len(values)):
        values[i] = _f(0.5) * (values[i] + abs(values[i]))  # no branch, and a NaN stays one


@kernel
def _four(layer: Array, row: int, first: int, inputs: int) -> tuple[_f, _f, _f, _f]:
    """Four weights of a row. Those past its end meet zeros, so any will do."""
    at, last = uint64(row + first), uint64(row + inputs - 1)
    return (
        layer[at],
        layer[min(at + uint64(1), last)],
        layer[min(at + uint64(2), last)],
        layer[min(at + uint64(3), last)],
    )


@kernel
def _softmax(scores: Array, classes: int, spare: Array, count: int) -> None:
    top, total = spare[:count], spare[_PITCH : _PITCH + count]
    for i in range(count):
        top[i], total[i] = scores[i], 0
    for row in range(1, classes):
        own = scores[row * _PITCH :]
        for i in range(count):
            top[i] = own[i] if own[i] > top[i] else top[i]
    for row in range(classes):
        own = scores[row * _PITCH :]
        for i in range(count):
            own[i] = _exp(own[i] - top[i])
            total[i] += own[i]
    for row in range(classes):
        own = scores[row * _PITCH :]
        for i in range(count):
            own[i] /= total[i]


@kernel
def _exp(value: _f) -> _f:
    """Of -60 to 0, as a power of two times a series: libm's would stop the vectoriser. A NaN stays one."""
    value = _f(-60) if value < -60 else value
    power = np.rint(value * _f(1.442695)) if value <= 0 else _f(0)
    x = value - power * _f(0.6931472)
    series = _f(1 / 6) + x * (_f(1 / 24) + x * (_f(1 / 120) + x * _f(1 / 720)))
    scale: _f = np.int32((np.int32(power) + 127) << 23).view(_f)
    return scale * (_f(1) + x * (_f(1) + x * (_f(0.5) + x * series)))
