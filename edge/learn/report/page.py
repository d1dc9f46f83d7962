"""The building blocks of a page that fetches nothing. Any text that is not `Html` already gets escaped."""

import base64
import html
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from edge.arrays import Array
from edge.files import write_atomically
from edge.learn.summary import TextTable

THUMBNAIL_SIDE = 160
_MOST_ROWS, _MOST_COLUMNS = 100, 40
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 70em; margin: 2em auto; padding: 0 1em }
h1, p, figcaption { overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d5dae1 }
summary { cursor: pointer; font-weight: 600; padding: .4em 0 }
.scroll { overflow-x: auto; margin: .6em 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #e6e9ee; white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.row { display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start; margin: .8em 0 }
figure { margin: 0; width: 160px; font-size: 12px; white-space: pre-line }
img { display: block; width: 160px; height: 160px; object-fit: contain; background: #f0f2f5 }
.large { max-width: 100%; min-width: 160px; align-self: flex-end }
.large img { width: auto; height: auto; max-width: 100% }
.key { margin-right: 1.2em; display: inline-block }
.plot { width: 340px }
.plot p { margin: 0 0 .3em 66px; font-size: 13px }
svg { max-width: 100%; font-size: 12px }
"""


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """`class_` is written `class`, and `text_anchor` is written `text-anchor`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items()
    )
    inner = "".join(child if isinstance(child, Html) else html.escape(str(child)) for child in children)
    return Html(f"<{name}{written}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>"))


def section(title: str, *blocks: Html) -> Html:
    return tag("section", tag("h2", title), *blocks)


def row(blocks: Iterable[Html]) -> Html:
    """Side by side, as far as there is room."""
    return tag("div", *blocks, class_="row")


def table(text: TextTable, *, shaded: bool = False) -> Html:
    """With `shaded`, each count is as dark as its share of its row."""

    def line(cells: Sequence[object]) -> Html:
        total = sum(cell for cell in cells if isinstance(cell, int))
        drawn = [
            tag("td", cell, style=f"background:rgba(37,99,235,{0.08 + 0.5 * cell / total:.2f})")
            if shaded and isinstance(cell, int) and cell
            else tag("td", cell)
            for cell in cells[:_MOST_COLUMNS]
        ]
        return tag("tr", *drawn)

    head = tag("tr", *(tag("th", title) for title in text.header[:_MOST_COLUMNS]))
    is_cut = len(text.rows) > _MOST_ROWS or len(text.header) > _MOST_COLUMNS
    note = tag("p", "Cut short; --json gives all of it.") if is_cut else ""
    return tag("div", tag("table", head, *map(line, text.rows[:_MOST_ROWS])), note, class_="scroll")


def thumbnail(pixels: Array, caption: str, side: int = THUMBNAIL_SIDE) -> Html:
    """Of uint8 pixels, BGR or grey, of any size."""
    scale = side / max(pixels.shape[:2])
    size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST)
    jpeg = base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()).decode()
    large = {} if side == THUMBNAIL_SIDE else {"class_": "large", "style": f"width:{size[0]}px"}
    return tag("figure", tag("img", src=f"data:image/jpeg;base64,{jpeg}", alt=""), tag("figcaption", caption), **large)


def write_page(path: str | Path, title: str, blocks: Iterable[Html]) -> None:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(_STYLE)),
    )
    page = tag("html", head, tag("body", tag("h1", title), *blocks), lang="en")
    write_atomically(path, f"<!doctype html>\n{page}\n".encode(errors="backslashreplace"))
