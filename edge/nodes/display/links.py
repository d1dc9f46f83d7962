"""The display's stations: heard, asked, and recorded into the archive."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from typing import Self

from edge.archive import Archive, Filter
from edge.bus.sequence import Position
from edge.bus.wire import checked_endpoint
from edge.commands import Photo
from edge.errors import EdgeError
from edge.messages import BusVerdict, Status
from edge.nodes.display.audience import Audience
from edge.nodes.display.link import Link as Link
from edge.nodes.display.link import Shared
from edge.nodes.display.roster import Roster

# Taking turns costs less than waking for each of thousands of verdicts a second.
_TURN_S, _IDLE_TURN_S = 0.01, 0.05
_SAVE_EVERY_S = 0.2
_PARTING_S = 1.0
_MOST_UNPICTURED = 200


class Stations:
    """Entering it starts the links. Callbacks are called on the loop, and must not block."""

    def __init__(
        self, endpoints: Iterable[str], keys: str | None, archive: Archive, note: Callable[[str], None]
    ) -> None:
        addresses = list(dict.fromkeys(map(checked_endpoint, endpoints)))
        roster = Roster(archive.folder / "stations.json", addresses, note)
        self._shared = Shared(keys, archive, roster, ThreadPoolExecutor(1), note, Audience(), Audience())
        self.links: list[Link] = []
        self._open = AsyncExitStack()

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._recall)
        async with AsyncExitStack() as opened:
            opened.callback(self._shared.prober.shutdown, wait=False, cancel_futures=True)
            opened.push_async_callback(self._save)
            for endpoint in self._shared.roster.members:
                self.links.append(link := Link(endpoint, self._shared))
                opened.callback(link.close)
            for work in (self._attend(), self._keep_saved()):
                opened.push_async_callback(_cancel, asyncio.create_task(work))
            opened.push_async_callback(self._finish_fetching)
            self._open = opened.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.aclose()

    def named(self, name: str) -> Link:
        for link in self.links:
            if name in (link.name, link.endpoint):  # a page may have chosen it before it was first heard
                return link
        known = ", ".join(link.name for link in self.links)
        raise EdgeError(f"{name[:100]!r} is no station of this display; choose one that is ({known})")

    def listening(self, callback: Callable[[Link, BusVerdict | Status], object]) -> AbstractContextManager[None]:
        """`callback` gets each message as it comes, and none that fills a gap."""
        return self._shared.listeners.joined(callback)

    def watching(self, callback: Callable[[Link, BusVerdict, list[Photo]], object]) -> AbstractContextManager[None]:
        """`callback` gets JPEGs of each station's latest part, a reject for choice, up to four times a second."""
        return self._shared.watchers.joined(callback)

    def _recall(self) -> None:
        shared, archive = self._shared, self._shared.archive
        for name in archive.stations():
            if stored := archive.position(name):
                shared.positions[name] = Position(run=stored[0], next_seq=stored[1], ended=archive.has_ended(name))
                newest, _ = archive.entries(Filter(station=name), None, _MOST_UNPICTURED)
                bare = (entry.verdict for entry in reversed(newest) if not entry.photo_boxes)
                shared.unpictured[name] = [verdict for verdict in bare if verdict.outcome in ("reject", "unsure")]

    async def _attend(self) -> None:
        while True:
            for link in self.links:
                link.attend()
            await asyncio.sleep(_TURN_S if any(link.silent_s < 1 for link in self.links) else _IDLE_TURN_S)

    async def _keep_saved(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_EVERY_S)
            await self._save()

    async def _save(self) -> None:
        if not self._shared.roster.is_saved:
            await asyncio.to_thread(self._shared.roster.save)

    async def _finish_fetching(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_S):
                while any(link.is_fetching and link.alive for link in self.links):
                    await asyncio.sleep(_TURN_S)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
