"""Filling a pile from under the camera. It belongs to the node, so it outlasts the page that started it."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from edge.commands import Photo
from edge.errors import EdgeError
from edge.messages import BusVerdict
from edge.nodes.display.links import Link
from edge.nodes.display.teaching import Teaching

LONGEST_S = 15 * 60
_MOST_WAITING = 32  # parts that come faster than the disk takes them are skipped


@dataclass
class Progress:
    station: str
    product: str
    limit: int
    parts: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # parts, by cause
    ended: str | None = None  # why, as a sentence


class Collection:
    """Ends at its limit of parts, after `longest_s`, or when the pile takes no more."""

    def __init__(self, teaching: Teaching, link: Link, product: str, limit: int, longest_s: float = LONGEST_S) -> None:
        self.progress = Progress(link.name, product, limit)
        self._waiting: asyncio.Queue[tuple[BusVerdict, list[Photo]] | None] = asyncio.Queue()
        self._ending: str | None = None
        self._task = asyncio.create_task(self._run(teaching, link, longest_s))

    async def stop(self) -> None:
        """Returns once the pile has stopped growing."""
        self._end("Stopped.")
        await asyncio.shield(self._task)

    def _end(self, why: str) -> None:
        self._ending = self._ending or why
        self._waiting.put_nowait(None)

    def _offer(self, verdict: BusVerdict, photos: list[Photo]) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put_nowait((verdict, photos))

    async def _run(self, teaching: Teaching, link: Link, longest_s: float) -> None:
        progress, forgotten = self.progress, f"Stopped by itself after {longest_s / 60:.0f} minutes."
        timer = asyncio.get_running_loop().call_later(longest_s, self._end, forgotten)
        try:
            with link.collecting(self._offer):
                while (part := await self._waiting.get()) and not self._ending:
                    added = await asyncio.to_thread(teaching.add_photos, progress.product, *part)
                    progress.parts += bool(added.pictures)
                    progress.left_out.update(added.left_out)
                    if progress.parts >= progress.limit:
                        self._end("Done.")
        except EdgeError as error:
            self._end(f"Stopped: {error}.")
        finally:
            timer.cancel()
            progress.ended = self._ending or "Stopped by a fault; see the display's log."
