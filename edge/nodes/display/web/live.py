"""The Live view: news of the stations over a websocket, and the figures that outlast a reload.

A viewer asks for each batch of news after it has shown the last. So a stalled one is owed only the newest of
everything, and no backlog of old pictures can build up on the way to it.
"""

import asyncio
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import msgspec
from aiohttp import WSMsgType, web

from edge.commands import Photo
from edge.messages import BusVerdict, Status
from edge.nodes.display.state import Display, display_of, json_answer

if TYPE_CHECKING:
    from edge.nodes.display.links import Link

MOST_VIEWERS = 32
STALLED_S = 10.0
_BEAT_S = 0.25
_BETWEEN_BATCHES_S = 0.04
_FULL = 1013  # the websocket's "try again later"
_VIEWERS = web.AppKey("viewers", set[web.WebSocketResponse])
routes = web.RouteTableDef()


def prepare(app: web.Application) -> None:
    app[_VIEWERS] = set()


class _Mailbox:
    """The newest event of each kind from each station."""

    def __init__(self) -> None:
        self._events: dict[tuple[str, str, bool], dict[str, object]] = {}
        self._filled = asyncio.Event()

    def hear(self, link: "Link", message: BusVerdict | Status) -> None:
        if isinstance(message, BusVerdict):
            self._put("verdict", link, message)

    def see(self, link: "Link", verdict: BusVerdict, photos: list[Photo]) -> None:
        self._put("picture", link, verdict, photos=photos)

    def _put(self, kind: str, link: "Link", verdict: BusVerdict, **more: object) -> None:
        key = kind, link.endpoint, kind == "verdict" and verdict.outcome == "pass"  # a pass never hides a reject
        self._events.pop(key, None)
        self._events[key] = {"type": kind, "station": link.name, "verdict": verdict, **more}
        self._filled.set()

    async def take(self) -> list[dict[str, object]]:
        with suppress(TimeoutError):
            async with asyncio.timeout(_BEAT_S):
                await self._filled.wait()
        self._filled.clear()
        events, self._events = self._events, {}
        return list(events.values())


def _stations_event(display: Display) -> dict[str, object]:
    fields = ("name", "endpoint", "status", "alive", "trouble")
    stations = [{field: getattr(link, field) for field in fields} for link in display.stations.links]
    return {"type": "stations", "stations": stations, "trouble": display.archive.trouble}


@routes.get("/api/live/stations")
async def stations(request: web.Request) -> web.Response:
    return json_answer(_stations_event(display_of(request)))


@routes.get("/api/live/events")
async def events(request: web.Request) -> web.WebSocketResponse:
    """Each text from the viewer asks for one batch: "pictures" with them, anything else without."""
    viewers, socket = request.app[_VIEWERS], web.WebSocketResponse(compress=False, max_msg_size=256, timeout=1)
    await socket.prepare(request)
    if len(viewers) >= MOST_VIEWERS:
        await socket.close(code=_FULL)
        return socket
    viewers.add(socket)
    try:
        await _serve(socket, display_of(request))
    except (TimeoutError, ConnectionError):
        if request.transport:
            request.transport.abort()
    finally:
        viewers.discard(socket)
    return socket


async def _serve(socket: web.WebSocketResponse, display: Display) -> None:
    mailbox, watches = _Mailbox(), False
    with display.stations.listening(mailbox.hear), ExitStack() as watching:
        while True:
            async with asyncio.timeout(STALLED_S):
                wish = await socket.receive()
                if wish.type != WSMsgType.TEXT:
                    return
                if watches != (watches := wish.data == "pictures"):
                    watching.close()
                    if watches:
                        watching.enter_context(display.stations.watching(mailbox.see))
                news = await mailbox.take()
                await socket.send_str(msgspec.json.encode([_stations_event(display), *news]).decode())
            await asyncio.sleep(_BETWEEN_BATCHES_S)
