"""Boards that follow each other end to end, with gaps."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import default_rng

from edge.arrays import Array
from edge.capture.sim.scene import DARK_GAIN, Laid, Scene, Sprite, TrueFlaw, TruePart, empty_mm
from edge.capture.sim.timber import Timber, worst
from edge.config import SimConfig
from edge.messages import Defect


class Plan(NamedTuple):
    lead_mm: float
    top_mm: float
    rows: int
    labels: list[list[str]]  # the defects of each piece


class Piece(NamedTuple):
    laid: Laid
    mask: Array
    defects: list[Defect]  # in the sprite's pixels


class Boards(Scene):
    """A board is painted in pieces that fit the picture, so that a long one needs no more memory than a short one."""

    def __init__(self, config: SimConfig) -> None:
        self._config, self._timber = config, Timber(config)
        length_px = config.board_length_mm / config.mm_per_pixel
        self._pieces = math.ceil(length_px / config.width_px)
        self._columns = round(length_px / self._pieces)
        self.piece_mm = self._columns * config.mm_per_pixel
        self.length_mm = self._pieces * self.piece_mm
        self._pitch_mm = self.length_mm + config.board_gap_mm
        self.plan = lru_cache(16)(self._plan)
        self.piece = lru_cache(8)(self._paint)

    def prepare(self) -> None:
        self.piece(0, 0)

    def parts(self, from_mm: float, to_mm: float) -> Iterator[TruePart]:
        for number in self._numbers(from_mm, to_mm):
            lead_mm, top_mm, rows, labels = self.plan(number)
            pieces = (self.piece(number, place) for place in range(self._pieces) if labels[place])
            flaws = tuple(self._flaw(piece.laid, defect) for piece in pieces for defect in piece.defects)
            label, across_mm = (
                worst([flaw.label for flaw in flaws]),
                (top_mm, top_mm + rows * self._config.mm_per_pixel),
            )
            yield TruePart(number, label, bool(flaws), flaws, lead_mm, lead_mm + self.length_mm, across_mm)

    def sprites(self, from_mm: float, to_mm: float) -> Iterator[Laid]:
        for number in self._numbers(from_mm, to_mm):
            yield from (piece.laid for piece in self.pieces(number, from_mm, to_mm))

    def pieces(self, number: int, from_mm: float, to_mm: float) -> Iterator[Piece]:
        """Those of one board that reach into this stretch."""
        for place in range(self._pieces):
            if from_mm - self.piece_mm < self.plan(number).lead_mm + place * self.piece_mm < to_mm:
                yield self.piece(number, place)

    def end_mm(self, parts: int) -> float:
        return self.plan(parts - 1).lead_mm + self.length_mm

    def _numbers(self, from_mm: float, to_mm: float) -> range:
        first, last = ((mm - empty_mm(self._config)) / self._pitch_mm for mm in (from_mm, to_mm))
        return range(math.floor(max(first, 0)), math.floor(min(last + 1, self._config.parts or math.inf)))

    def _plan(self, number: int) -> Plan:
        config, rng = self._config, default_rng((self._config.seed, 7, number))
        lead_mm = empty_mm(config) + number * self._pitch_mm + rng.uniform(0, 0.3) * config.board_gap_mm
        rows = round(config.height_px * rng.uniform(0.58, 0.72))
        top_px = round((config.height_px - rows) * rng.uniform(0.25, 0.75)) - config.height_px / 2
        labels: list[list[str]] = [[] for _ in range(self._pieces)]
        for label in self._timber.choose_defects(rng):
            labels[rng.integers(self._pieces)].append(label)
        return Plan(lead_mm, top_px * config.mm_per_pixel, rows, labels)

    def _paint(self, number: int, place: int) -> Piece:
        plan, seed = self.plan(number), self._config.seed
        wood = self._timber.saw(default_rng((seed, 8, number)), self._columns, plan.rows)
        if place % 2:  # mirrored in turn, the pieces join without a seam
            wood = cv2.flip(wood, 1)
        mask = np.zeros(wood.shape[:2], np.uint8)
        defects = self._timber.mar(default_rng((seed, 9, number, place)), plan.labels[place], wood, mask, (0, 0))
        if self._config.dark_parts:
            wood = cv2.convertScaleAbs(wood, alpha=DARK_GAIN)
        return Piece(Laid(Sprite(wood), plan.lead_mm + place * self.piece_mm, plan.top_mm), mask, defects)

    def _flaw(self, laid: Laid, defect: Defect) -> TrueFlaw:
        x, y, width, height = (pixels * self._config.mm_per_pixel for pixels in defect.box)
        trail_mm, top_mm = laid.lead_mm + self.piece_mm - x, laid.top_mm + y
        return TrueFlaw(defect.label, trail_mm - width, trail_mm, (top_mm, top_mm + height))
