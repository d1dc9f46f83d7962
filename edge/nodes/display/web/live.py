"""The Live view: news of the stations over a websocket, and the figures that outlast a reload.

A viewer asks for each batch of news after it has shown the last. So a stalled one is owed only the newest of
everything, and no backlog of old pictures can build up on the way to it.
"""

import asyncio
import time
from collections import defaultdict, deque
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

import msgspec
from aiohttp import WSMsgType, web

from edge.archive import Archive, Filter
from edge.commands import Photo
from edge.errors import EdgeError
from edge.messages import BusVerdict, Outcome, Status
from edge.nodes.display.links import Link
from edge.nodes.display.state import Display, display_of, json_answer

MOST_VIEWERS = 32
STALLED_S = 10.0
_BEAT_S = 0.25
_BETWEEN_BATCHES_S = 0.04
_STRIP_PARTS = 30
_FULL = 1013  # the websocket's "try again later"
_VIEWERS = web.AppKey("viewers", set[asyncio.Transport])
_PERIODS_MINUTES = ("15", "60", "480", "1440")
_FIGURES_LAST_S = 2.0
_BUCKETS, _RECENT = 48, 6
_FIGURES = web.AppKey("figures", dict[tuple[str, str], tuple[float, asyncio.Future[dict[str, object]]]])
routes = web.RouteTableDef()


def prepare(app: web.Application) -> None:
    app[_VIEWERS], app[_FIGURES] = set(), {}
    app.on_shutdown.append(_dismiss_viewers)


async def _dismiss_viewers(app: web.Application) -> None:
    for connection in app[_VIEWERS]:
        connection.abort()


class _Mailbox:
    """The newest event of each kind from each station, and the outcomes of its last few parts."""

    def __init__(self) -> None:
        self._events: dict[tuple[str, str, bool], dict[str, object]] = {}
        self._outcomes: defaultdict[str, deque[Outcome]] = defaultdict(lambda: deque(maxlen=_STRIP_PARTS))
        self._filled = asyncio.Event()

    def hear(self, link: Link, message: BusVerdict | Status) -> None:
        if isinstance(message, BusVerdict):
            self._outcomes[link.name].append(message.outcome)
            self._put("verdict", link, message)

    def see(self, link: Link, verdict: BusVerdict, photos: list[Photo]) -> None:
        self._put("picture", link, verdict, photos=photos)

    def _put(self, kind: str, link: Link, verdict: BusVerdict, **more: object) -> None:
        key = kind, link.endpoint, kind == "verdict" and verdict.outcome == "pass"  # a pass never hides a reject
        self._events.pop(key, None)
        self._events[key] = {"type": kind, "station": link.name, "verdict": verdict, **more}
        self._filled.set()

    async def take(self) -> list[dict[str, object]]:
        with suppress(TimeoutError):
            async with asyncio.timeout(_BEAT_S):
                await self._filled.wait()
        self._filled.clear()
        events = list(self._events.values())
        for name, outcomes in self._outcomes.items():
            events.append({"type": "parts", "station": name, "outcomes": list(outcomes)})
        self._events.clear()
        self._outcomes.clear()
        return events


def _stations_event(display: Display) -> dict[str, object]:
    fields = ("name", "endpoint", "status", "alive", "trouble")
    stations = [{field: getattr(link, field) for field in fields} for link in display.stations.links]
    return {"type": "stations", "stations": stations, "trouble": display.archive.trouble}


@routes.get("/api/live/stations")
async def stations(request: web.Request) -> web.Response:
    return json_answer(_stations_event(display_of(request)))


@routes.get("/api/live/figures")
async def figures(request: web.Request) -> web.Response:
    """Viewers share an answer for a moment, so that more of them do not mean more work for the disk."""
    display, minutes = display_of(request), request.query.get("minutes", "")
    link, known = display.stations.named(request.query.get("station", "")), request.app[_FIGURES]
    if minutes not in _PERIODS_MINUTES:
        raise EdgeError(f"minutes is {minutes[:20]!r}; give one of {', '.join(_PERIODS_MINUTES)}")
    asked_s, answer = known.get((link.endpoint, minutes), (0.0, None))
    if answer is None or (answer.done() and time.monotonic() - asked_s > _FIGURES_LAST_S):
        # Verdicts are dated by the station's clock, which may not agree with ours.
        now = link.status.time if link.status and link.alive else datetime.now(UTC)
        answer = asyncio.ensure_future(asyncio.to_thread(_figures, display.archive, link.name, now, int(minutes)))
        known[link.endpoint, minutes] = time.monotonic(), answer
    return json_answer(await asyncio.shield(answer))


def _figures(archive: Archive, station: str, now: datetime, minutes: int) -> dict[str, object]:
    def last(minutes: int) -> Filter:
        return Filter(station, now - timedelta(minutes=minutes), now)

    flagged = [
        entry
        for outcome in ("reject", "unsure")
        for entry in archive.entries(Filter(station, outcome=outcome), None, _RECENT, fresh=False)[0]
    ]
    return {
        "period": archive.summary(last(minutes), _BUCKETS),
        "minute": archive.summary(last(1), 1),
        "recent": sorted(flagged, key=lambda entry: -entry.id)[:_RECENT],
    }


@routes.get("/api/live/events")
async def events(request: web.Request) -> web.WebSocketResponse:
    """Each text from the viewer asks for one batch: "pictures" with them, anything else without."""
    viewers, socket = request.app[_VIEWERS], web.WebSocketResponse(compress=False, max_msg_size=256, timeout=1)
    await socket.prepare(request)
    if len(viewers) >= MOST_VIEWERS or not (connection := request.transport):
        await socket.close(code=_FULL)
        return socket
    viewers.add(connection)
    try:
        await _serve(socket, display_of(request))
    except (TimeoutError, ConnectionError):
        connection.abort()
    finally:
        viewers.discard(connection)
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
