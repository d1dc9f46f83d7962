"""What every view's routes share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from aiohttp import web

from edge.archive import Archive
from edge.errors import EdgeError
from edge.nodes.display.links import Stations
from edge.nodes.display.recipes import Recipes
from edge.nodes.display.teaching import Teaching

MOST_JSON_BYTES = 4 * 2**20
_Body = TypeVar("_Body")


@dataclass(frozen=True)
class Display:
    data: Path
    archive: Archive
    stations: Stations
    recipes: Recipes
    teaching: Teaching


DISPLAY = web.AppKey("display", Display)


def display_of(request: web.Request) -> Display:
    return request.app[DISPLAY]


def json_answer(content: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(content), status=status, content_type="application/json")


async def body_of(request: web.Request, kind: type[_Body], most_bytes: int = MOST_JSON_BYTES) -> _Body:
    content = bytearray()
    async for chunk in request.content.iter_any():
        content += chunk
        if len(content) > most_bytes:
            raise web.HTTPRequestEntityTooLarge(most_bytes, len(content))
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise EdgeError(f"the request cannot be read ({error}); reload the page") from error
