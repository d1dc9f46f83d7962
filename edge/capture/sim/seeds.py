"""Seeds strewn over the belt."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from edge.capture.sim.beans import KINDS, LONGEST, Oval, paint_seed
from edge.capture.sim.scene import Laid, Scene, Sprite, TruePart, empty_mm
from edge.config import SimConfig

_SHAPES = 64  # each is painted once in each kind
_APART = LONGEST + 0.2  # between the middles of seeds that do not touch, in usual lengths
_TRIES = 200


class _Seed(NamedTuple):
    along_mm: float
    across_mm: float
    kind: str
    shape: int
    touches_mm: float | None = None  # the `along_mm` of its partner


class Seeds(Scene):
    """The belt is cut into plots with equally many seeds, so that any place can be looked up.

    Even plots are strewn first and odd ones fitted between them, which leaves no bare lane at their borders.
    """

    def __init__(self, config: SimConfig) -> None:
        self._config = config
        length_mm, pitch_mm = config.seed_length_mm, config.width_px * config.mm_per_pixel / config.seeds_in_view
        self._per_plot = max(16, math.ceil(8 * length_mm / pitch_mm))
        self._plot_mm = self._per_plot * pitch_mm
        self._reach_mm = 2 * LONGEST * length_mm  # of a seed beyond its plot
        self._start_mm = empty_mm(config) + self._reach_mm
        self._side_mm = config.height_px * config.mm_per_pixel / 2 - length_mm
        rng = default_rng((config.seed, 4, 0))
        self._ovals = [Oval.draw(rng, length_mm) for _ in range(_SHAPES)]
        self._plot = lru_cache(64)(self._strew)
        self._sprite = cache(self._paint)

    def prepare(self) -> None:
        for kind in KINDS:
            for shape in range(_SHAPES):
                self._sprite(kind, shape)

    def parts(self, from_mm: float, to_mm: float) -> Iterator[TruePart]:
        for number, seed, touching in self._near(from_mm, to_mm):
            along, across = self._ovals[seed.shape].reach_mm
            edges = seed.along_mm - along, seed.along_mm + along, (seed.across_mm - across, seed.across_mm + across)
            yield TruePart(number, seed.kind, seed.kind != "good", (), *edges, touching)

    def sprites(self, from_mm: float, to_mm: float) -> Iterator[Laid]:
        half_mm = self._config.mm_per_pixel / 2
        for _, seed, _ in self._near(from_mm, to_mm):
            sprite = self._sprite(seed.kind, seed.shape)
            rows, columns = sprite.bgr.shape[:2]
            yield Laid(sprite, seed.along_mm - columns * half_mm, seed.across_mm - rows * half_mm)

    def end_mm(self, parts: int) -> float:
        plot, place = divmod(parts - 1, self._per_plot)
        return self._plot(plot)[place].along_mm + self._reach_mm

    def _near(self, from_mm: float, to_mm: float) -> Iterator[tuple[int, _Seed, bool]]:
        """Each seed with its number, and whether it touches another."""
        total = self._config.parts or math.inf
        first = max(from_mm - self._reach_mm - self._start_mm, 0) / self._plot_mm
        last = min((to_mm + self._reach_mm - self._start_mm) / self._plot_mm, total / self._per_plot)
        for plot in range(math.floor(first), math.floor(last) + 1):
            seeds = self._plot(plot)[: int(min(total - plot * self._per_plot, self._per_plot))]
            for number, seed in enumerate(seeds, plot * self._per_plot):
                # The limit on their number may have taken its partner away.
                yield number, seed, seed.touches_mm is not None and seed.touches_mm <= seeds[-1].along_mm

    def _strew(self, plot: int) -> list[_Seed]:
        rng, share = default_rng((self._config.seed, 5, plot)), self._config.touching_share
        neighbours = self._plot(plot - 1) + self._plot(plot + 1) if plot % 2 else []
        seeds: list[_Seed] = []
        while (missing := self._per_plot - len(seeds)) > 0:
            group = self._pair(rng) if missing > 1 and rng.random() < share / (2 - share) else [self._one(rng)]
            seeds += self._dropped(rng, group, plot, neighbours + seeds)
        return sorted(seeds, key=lambda seed: seed.along_mm)

    def _one(self, rng: Generator) -> _Seed:
        kind = KINDS[rng.integers(1, len(KINDS)) if rng.random() < self._config.defective_share else 0]
        return _Seed(0, 0, kind, int(rng.integers(_SHAPES)))

    def _pair(self, rng: Generator) -> list[_Seed]:
        first, second, direction = self._one(rng), self._one(rng), rng.uniform(0, 2 * math.pi)
        apart_mm = 0.98 * sum(self._ovals[seed.shape].radius_mm(direction) for seed in (first, second))
        along, across = -apart_mm * math.cos(direction), apart_mm * math.sin(direction)  # along runs against x
        return [first._replace(touches_mm=along), second._replace(along_mm=along, across_mm=across, touches_mm=0)]

    def _dropped(self, rng: Generator, group: list[_Seed], plot: int, others: list[_Seed]) -> list[_Seed]:
        """The group, moved to the first of some random places that is free, or else to the roomiest."""
        start_mm, offset_mm = self._start_mm + plot * self._plot_mm, group[-1].across_mm
        alongs = rng.uniform(start_mm, start_mm + self._plot_mm, _TRIES)
        acrosses = rng.uniform(-self._side_mm - min(offset_mm, 0), self._side_mm - max(offset_mm, 0), _TRIES)
        own, taken = (np.array([complex(*seed[:2]) for seed in seeds]) for seeds in (group, others))
        distances = np.abs((alongs + 1j * acrosses)[:, None, None] + own[:, None] - taken)
        best = distances.min(axis=(1, 2), initial=_APART * self._config.seed_length_mm).argmax()
        along, across = float(alongs[best]), float(acrosses[best])
        return [
            seed._replace(
                along_mm=seed.along_mm + along,
                across_mm=seed.across_mm + across,
                touches_mm=None if seed.touches_mm is None else seed.touches_mm + along,
            )
            for seed in group
        ]

    def _paint(self, kind: str, shape: int) -> Sprite:
        rng = default_rng((self._config.seed, 6, shape, KINDS.index(kind)))
        return paint_seed(rng, kind, self._ovals[shape], self._config)
