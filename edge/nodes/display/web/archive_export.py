"""CSV of any length, made no faster than the client takes it."""

import asyncio
from collections.abc import Iterator
from datetime import datetime
from weakref import WeakKeyDictionary

from aiohttp import hdrs, web

from edge.errors import EdgeError
from edge.nodes.display.state import display_of, json_answer
from edge.nodes.display.web.archive_query import filter_of

MOST_AT_ONCE = 4
STALLED_S = 60.0
_CHUNK_LETTERS = 64_000
_places: WeakKeyDictionary[web.Application, asyncio.Semaphore] = WeakKeyDictionary()


async def export(request: web.Request) -> web.StreamResponse:
    rows = display_of(request).archive.csv_rows(filter_of(request))
    places = _places.setdefault(request.app, asyncio.Semaphore(MOST_AT_ONCE))
    if places.locked():
        return json_answer({"error": f"{MOST_AT_ONCE} exports are running; try again when one has finished"}, 429)
    async with places:
        chunk = await asyncio.to_thread(_next_chunk, rows)  # an unreadable archive still gets its own answer
        name = f"verdicts-{datetime.now():%Y-%m-%d-%H%M}.csv"
        response = web.StreamResponse(headers={hdrs.CONTENT_DISPOSITION: f'attachment; filename="{name}"'})
        response.content_type, response.charset = "text/csv", "utf-8"
        try:
            await response.prepare(request)
            while chunk:
                async with asyncio.timeout(STALLED_S):
                    await response.write(chunk)
                chunk = await asyncio.to_thread(_next_chunk, rows)
        except (TimeoutError, ConnectionError, EdgeError):
            if request.transport:  # with no last chunk, nobody takes the file for a whole one
                request.transport.abort()
        return response


def _next_chunk(rows: Iterator[str]) -> bytes:
    taken, letters = [], 0
    for row in rows:
        taken.append(row)
        if (letters := letters + len(row)) >= _CHUNK_LETTERS:
            break
    return "".join(taken).encode()
