"""Small plots of shares, as inline SVG, so that a report needs no plotting library."""

from collections.abc import Sequence

from edge.learn.metrics import Interval
from edge.learn.report.page import Html, tag

_INK, _MARK, GRID = "#2563eb", "#d9480f", "#dde1e7"
_TICKS = (0, 0.25, 0.5, 0.75, 1)
_AXIS_ENDS = (0.04, 0.1, 0.2, 0.4, 0.6, 1)
_MOST_BARS, _LONGEST_NAME = 40, 34
Place = tuple[float, float]


def line_plot(
    points: Sequence[Place], x_title: str, y_title: str, *, marked: Place | None = None, diagonal: bool = False
) -> Html:
    """Both axes run from 0 to a round share that holds the points; with a `diagonal`, to 100%."""
    left, top, width, height = 62, 12, 290, 230
    x_end, y_end = (
        1 if diagonal else next((end for end in _AXIS_ENDS if all(point[axis] <= end for point in points)), 1)
        for axis in (0, 1)
    )

    def place(x: float, y: float) -> Place:
        return round(left + width * x / x_end, 1), round(top + height * (1 - y / y_end), 1)

    shapes = [polyline([place(0, 0), place(1, 1)], "#9aa3af")] if diagonal else []
    for tick in _TICKS:
        x, y = place(tick * x_end, tick * y_end)
        shapes += [
            polyline([(x, top), (x, top + height)], GRID),
            polyline([(left, y), (left + width, y)], GRID),
            text_at(f"{100 * tick * x_end:g}%", x, top + height + 17),
            text_at(f"{100 * tick * y_end:g}%", left - 7, y + 4, "end"),
        ]
    places = [place(*point) for point in points]
    shapes += [polyline(places, _INK, 2), *(tag("circle", cx=x, cy=y, r=3, fill=_INK) for x, y in places)]
    if marked:
        x, y = place(*marked)
        shapes.append(tag("circle", cx=x, cy=y, r=7, fill="none", stroke=_MARK, stroke_width=2))
    shapes += [
        text_at(x_title, left + width / 2, top + height + 36),
        tag("g", text_at(y_title, -top - height / 2, 12), transform="rotate(-90)"),
    ]
    return svg(shapes, left + width + 24, top + height + 44, f"{y_title} against {x_title}")


def bar_plot(bars: Sequence[tuple[str, float, Interval]], title: str) -> Html:
    """A named share on each line, with its interval."""
    bars = bars[:_MOST_BARS]
    left, width, step = 240, 420, 24
    bottom = step * len(bars)
    shapes = [text_at(title, left + width / 2, bottom + 34)]
    for tick in _TICKS:
        x = left + width * tick
        shapes += [polyline([(x, 0), (x, bottom)], GRID), text_at(f"{tick:.0%}", x, bottom + 15)]
    for index, (name, share, interval) in enumerate(bars):
        y = step * (index + 0.5)
        shapes += [
            text_at(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :], left - 8, y + 4, "end"),
            tag("rect", x=left, y=y - 8, width=round(width * share, 1), height=16, fill=_INK, opacity=0.45),
            polyline([(round(left + width * end, 1), y) for end in interval], "#1c2430", 2),
        ]
    return svg(shapes, left + width + 24, bottom + 42, title)


def polyline(places: Sequence[Place], colour: str, width: float = 1) -> Html:
    return tag(
        "polyline", points=" ".join(f"{x},{y}" for x, y in places), fill="none", stroke=colour, stroke_width=width
    )


def text_at(text: str, x: float, y: float, anchor: str = "middle") -> Html:
    return tag("text", text, x=x, y=y, text_anchor=anchor)


def svg(shapes: Sequence[Html], width: int, height: int, label: str) -> Html:
    return tag("svg", *shapes, viewBox=f"0 0 {width} {height}", width=width, role="img", aria_label=label)
