"""Plots of any two quantities, as inline SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Array
from edge.learn.report.page import Html, tag
from edge.learn.report.plots import GRID, polyline, svg, text_at

_LEFT, _TOP, _WIDTH, _HEIGHT = 66, 10, 262, 230
_LONGEST_TITLE = 40


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    is_log: bool = False

    @classmethod
    def around(cls, title: str, values: Array) -> Self:
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        margin = 0.04 * (high - low) or 0.04 * abs(high) or 1
        return cls(title, low - margin, high + margin)

    def shares(self, values: Array) -> Array:
        """How far along the axis each value lies. Those beyond it are put at its ends."""
        scaled = np.log if self.is_log else np.asarray
        inside = np.clip(np.nan_to_num(values, nan=self.high), self.low, self.high)
        return (scaled(inside) - scaled(self.low)) / (scaled(self.high) - scaled(self.low))

    def ticks(self) -> list[float]:
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            leads = (1, 2, 5) if self.high < 100 * self.low else (1,)
            ticks = [lead * 10.0**power for power in powers for lead in leads]
        else:
            least = (self.high - self.low) / 6
            step = next(
                each for lead in (1, 2, 5, 10) if (each := lead * 10.0 ** math.floor(math.log10(least))) >= least
            )
            ticks = [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return [tick for tick in ticks if self.low <= tick <= self.high]


class Axes(NamedTuple):
    x: Axis
    y: Axis

    def line(self, x: Array, y: Array, colour: str, width: float = 1, opacity: float = 1) -> Html:
        return tag("g", polyline(self._places(x, y), colour, width), opacity=opacity)

    def dots(self, places: Array, colour: str) -> Html:
        # One path of strokes without length takes a fifth of the bytes of circles.
        path = "".join(f"M{across},{down}h0" for across, down in self._places(places[:, 0], places[:, 1]))
        return tag("path", d=path, stroke=colour, stroke_width=5.5, stroke_linecap="round", opacity=0.75)

    def plot(self, shapes: Sequence[Html]) -> Html:
        bottom, right = _TOP + _HEIGHT, _LEFT + _WIDTH
        frame = [tag("rect", x=_LEFT, y=_TOP, width=_WIDTH, height=_HEIGHT, fill="none", stroke=GRID)]
        for tick in self.x.ticks():
            x = self._places(np.array([tick]), np.array([self.y.low]))[0][0]
            frame += [polyline([(x, _TOP), (x, bottom)], GRID), text_at(f"{tick:g}", x, bottom + 16)]
        for tick in self.y.ticks():
            y = self._places(np.array([self.x.low]), np.array([tick]))[0][1]
            frame += [polyline([(_LEFT, y), (right, y)], GRID), text_at(f"{tick:g}", _LEFT - 5, y + 4, "end")]
        x_title, y_title = (
            axis.title if len(axis.title) <= _LONGEST_TITLE else axis.title[: _LONGEST_TITLE - 1] + "…" for axis in self
        )
        titles = [
            text_at(x_title, _LEFT + _WIDTH / 2, bottom + 34),
            tag("g", text_at(y_title, -_TOP - _HEIGHT / 2, 11), transform="rotate(-90)"),
        ]
        return svg([*frame, *shapes, *titles], right + 12, bottom + 42, f"{self.y.title} against {self.x.title}")

    def _places(self, x: Array, y: Array) -> list[tuple[float, float]]:
        across, down = _LEFT + _WIDTH * self.x.shares(x), _TOP + _HEIGHT * (1 - self.y.shares(y))
        return list(zip(across.round(1).tolist(), down.round(1).tolist(), strict=True))
