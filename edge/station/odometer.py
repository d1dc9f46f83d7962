"""The belt's direction and travel, read from what lies on it. Lengths are pixels of the small picture."""

from collections import deque
from enum import Enum, auto
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.config.belt import Direction
from edge.messages import Box
from edge.vision.motion import NEAR_PX, REACH, Slide, has_marks, ripples, slide

_GREY = np.array([[0.15, 0.25, 0.6]], np.float32)  # red tells most loads from most belts
_SQUARE = np.ones((3, 3), np.uint8)
_COARSER = 2  # motion is measured on a picture this much smaller still
_SHOWS_DIRECTION = 0.02  # of the picture's longer side, in travel; a shaking camera makes less
_SETTLES_DIRECTION = 0.3
_FADING = 0.97  # of that evidence, for each frame whose load fits no travel in that direction
_BACKLASH = 0.08  # of the picture's length: the most that a belt runs back between two frames
_LONG_GAP = 3.5  # usual intervals between frames


class Heading(NamedTuple):
    axis: int  # 0 for x, 1 for y
    sign: int

    def of(self, vector: Array) -> float:
        return self.sign * float(vector[self.axis])

    def span(self, box: Box) -> tuple[int, int]:
        """A box's trailing and leading edge, on a scale that grows downstream."""
        first, last = box[self.axis], box[self.axis] + box[self.axis + 2]
        return (first, last) if self.sign > 0 else (-last, -first)

    def across(self, box: Box) -> tuple[int, int]:
        return box[1 - self.axis], box[1 - self.axis] + box[3 - self.axis]


HEADINGS = {"right": Heading(0, 1), "left": Heading(0, -1), "down": Heading(1, 1), "up": Heading(1, -1)}


class Reading(Enum):
    MEASURED = auto()
    GUESSED = auto()  # nothing in view shows motion, so the last speed is assumed
    GAP = auto()  # belt may have gone by unseen


class Odometer:
    def __init__(self, direction: Direction | None) -> None:
        self.heading = HEADINGS[direction] if direction else None
        self.travel = np.zeros(2)  # x and y; replaced, never changed in place
        self.step = np.zeros(2)  # since the frame before
        self._told = direction is not None
        self._evidence = np.zeros(2)  # of the direction: even travel in x and y, in pictures
        self._velocity: Array | None = None
        self._top_speed = 0.0
        self._at_s: float | None = None
        self._intervals_s: deque[float] = deque(maxlen=15)
        # Kept until the belt has clearly left it, so that creep adds up.
        self._key: dict[int, Array] = {}
        self._key_travel = self.travel

    def advance(self, small: Array, load: Array, at_s: float) -> Reading:
        """Take in a frame, and its contrast, which is 0 on bare belt."""
        grey, loaded = (
            cv2.resize(plane, None, fx=1 / _COARSER, fy=1 / _COARSER, interpolation=cv2.INTER_AREA)
            for plane in (cv2.transform(small.astype(np.float32), _GREY), cv2.erode(load, _SQUARE))
        )
        where = cv2.dilate((loaded > 0).view(np.uint8), _SQUARE, iterations=2)  # no slivers, but the parts' edges
        axes = [self.heading.axis] if self.heading and self._settled else [0, 1]
        marks = {axis: ripples(grey, where, axis) for axis in axes}
        elapsed_s = 0.0 if self._at_s is None else max(at_s - self._at_s, 0)
        guess = self.travel if self._velocity is None else self.travel + self._velocity * elapsed_s
        found = self._slide(marks, guess)
        travel, stands = guess, False
        if found:
            axis, (px, likeness) = found
            travel = self._key_travel + np.eye(2)[axis] * (px * _COARSER if abs(px) > 0.2 else 0)
            stands = abs(px) < NEAR_PX and likeness > 0.85
        elif any(map(has_marks, marks.values())):
            self._evidence *= _FADING
        self.step, self.travel, self._at_s = travel - self.travel, travel, at_s
        if not stands:
            self._key, self._key_travel = marks, travel

        gap = not stands and self._is_gap(elapsed_s, load.shape, measured=found is not None)
        if elapsed_s > 0:
            self._intervals_s.append(elapsed_s)
            if found and not gap:
                self._learn(elapsed_s, max(load.shape))
        return Reading.GAP if gap else Reading.MEASURED if found else Reading.GUESSED

    def _slide(self, marks: dict[int, Array], guess: Array) -> tuple[int, Slide] | None:
        slides = []
        for axis, after in marks.items():
            if axis in self._key and has_marks(after):
                within = (-REACH, REACH)
                if self.heading and self._settled:
                    within = (-_BACKLASH, REACH) if self.heading.sign > 0 else (-REACH, _BACKLASH)
                expected_px = None if self._velocity is None else (guess - self._key_travel)[axis] / _COARSER
                if found := slide(self._key[axis], after, expected_px, within):
                    slides.append((axis, found))
        # A board's long edges lie on themselves however far it has moved, so standing takes every axis.
        moving = [each for each in slides if abs(each[1].px) > 0.6]
        if moving:
            axis, best = max(moving, key=lambda each: each[1].likeness)
            if all(best.likeness + 0.3 > other.likeness for _, other in slides):
                return axis, best
        return max(slides, key=lambda each: abs(each[1].px)) if len(slides) == len(marks) and not moving else None

    def _is_gap(self, elapsed_s: float, shape: tuple[int, ...], measured: bool) -> bool:
        length = shape[1 - self.heading.axis] if self.heading else min(shape)
        if self._top_speed * elapsed_s > REACH * length:
            return True
        # The belt may have sped up since anything on it was last seen.
        return not measured and bool(self._intervals_s) and elapsed_s > _LONG_GAP * median(self._intervals_s)

    def _learn(self, elapsed_s: float, side: int) -> None:
        before, self._velocity = self._velocity, self.step / elapsed_s
        # It fades as the belt runs, so that one false match does not count for ever.
        fading = 0.5 ** float(np.abs(self.step).max() / side)
        speed = float(np.abs(self.step).max()) / max(elapsed_s, median(self._intervals_s))
        self._top_speed = max(self._top_speed * fading, speed)
        # A belt runs evenly, and a hand or a thrown part does not.
        even = before is None or np.abs(self.step - before * elapsed_s).max() < 1 + 0.25 * np.abs(self.step).max()
        if even and not self._told:
            self._evidence = np.clip(self._evidence + self.step / side, -1, 1)
            axis = int(np.abs(self._evidence).argmax())
            if abs(self._evidence[axis]) > _SHOWS_DIRECTION:
                self.heading = Heading(axis, int(np.sign(self._evidence[axis])))

    @property
    def _settled(self) -> bool:
        return self._told or bool(np.abs(self._evidence).max() > _SETTLES_DIRECTION)
