"""Results as a web page, with a chart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.bench.results import Result, Row
from edge.bench.tables import LETTERS, Block, figure, in_common, label
from edge.learn.report.axes import Axis
from edge.learn.report.page import Html, row, section, table, tag, write_page
from edge.learn.report.plots import GRID, polyline, svg, text_at

_COLOURS = ("#2563eb", "#d9480f")
_LEFT, _WIDTH, _STEP = 125, 190, 26


def write_report(path: str | Path, results: Sequence[Result], blocks: Sequence[Block]) -> None:
    machines, *others = (
        section(block.title, table(block.table), *(tag("p", note) for note in block.notes)) for block in blocks
    )
    wrapping = tag("style", Html("section:first-of-type td { white-space: normal }"))  # machines have long names
    write_page(path, "edge bench", [wrapping, machines, _chart(results), *others])


def _chart(results: Sequence[Result]) -> Html:
    cases = [each for each in in_common(results) if each[0].size.endswith("MP")] or in_common(results)
    times = [ms for each in cases for one in each for ms in (one.one_core.median_ms, one.one_core.p99_ms)]
    axis = Axis("ms", min(times) / 1.5, max(times) * 1.5, is_log=True)
    keys = [
        tag("span", f"● {letter}: {label(result)}", class_="key", style=f"color:{colour}")
        for letter, result, colour in zip(LETTERS, results, _COLOURS, strict=False)
    ]
    sizes = dict.fromkeys(each[0].size for each in cases)
    panels = [_panel(size, [each for each in cases if each[0].size == size], axis) for size in sizes]
    caption = tag("p", "A dot is the median, and its line runs to the 99th percentile. The scale is logarithmic.")
    return section("Time on one core", tag("p", *keys), row(panels), caption)


def _panel(size: str, cases: Sequence[Sequence[Row]], axis: Axis) -> Html:
    def across(ms: float) -> float:
        return round(_LEFT + _WIDTH * float(axis.shares(np.array(ms))), 1)

    top, bottom = 36, 36 + _STEP * len(cases)
    shapes = [text_at(f"{size}, ms", _LEFT + _WIDTH / 2, 12)]
    for tick in axis.ticks():
        shapes += [polyline([(across(tick), top), (across(tick), bottom)], GRID)]
        shapes += [text_at(f"{tick:g}", across(tick), y) for y in (top - 5, bottom + 14)]
    for index, each in enumerate(cases):
        middle = top + _STEP * (index + 0.5)
        shapes += [polyline([(_LEFT, middle + _STEP / 2), (_LEFT + _WIDTH, middle + _STEP / 2)], GRID, 0.5)]
        shapes.append(text_at(each[0].name, _LEFT - 6, middle + 4, "end"))
        for at, timing in enumerate(one.one_core for one in each):
            x, y = across(timing.median_ms), middle + 9 * (at - (len(each) - 1) / 2)
            shapes.append(polyline([(x, y), (across(timing.p99_ms), y)], _COLOURS[at], 1.5))
            hint = tag("title", f"{figure(timing.median_ms)} ms")
            shapes.append(tag("circle", hint, cx=x, cy=y, r=4, fill=_COLOURS[at]))
    return svg(shapes, _LEFT + _WIDTH + 16, bottom + 20, f"Times at {size}")
