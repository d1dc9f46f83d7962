"""Copies of the recipes that the stations use, and changing a station's recipe."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from edge.commands import CHUNK_BYTES, MOST_RECIPE_BYTES, FetchRecipe, GoBack, PutRecipe
from edge.errors import EdgeError
from edge.files import as_file_name, printable, write_atomically
from edge.inspection.recipe import read_recipe
from edge.messages import BusVerdict, Status
from edge.nodes.display.links import Link

_MOST_KEPT = 100
_MOST_KEPT_BYTES = 4 * MOST_RECIPE_BYTES
_RETRY_S = 30.0
_TOO_LARGE = f"the recipe is empty, or over {MOST_RECIPE_BYTES >> 20} MB; teach it with fewer features"


class Recipes:
    """Each is kept as it was taught, under the id that its verdicts carry."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by station
        self._following: dict[str, tuple[str, asyncio.Task[None]]] = {}

    async def of(self, link: Link) -> Path | None:
        """The file of the recipe that the station uses, or None if it has none."""
        async with self._turns[link.name]:
            if not (recipe_id := link.status and link.status.recipe):
                return None
            if path := await asyncio.to_thread(self.path_of, recipe_id):
                return path
            content = bytearray()
            while True:
                answer = await link.ask(FetchRecipe(recipe=recipe_id, offset=len(content)))
                if not answer.data or not answer.size or answer.size > MOST_RECIPE_BYTES:
                    raise EdgeError(f"{link.name}: {_TOO_LARGE}")
                content += answer.data
                if len(content) >= answer.size:
                    return await asyncio.to_thread(self._keep, recipe_id, bytes(content))

    def path_of(self, recipe_id: str) -> Path | None:
        return path if (path := self._path(recipe_id)).is_file() else None

    def name_of(self, recipe_id: str) -> str | None:
        """As a station last called it."""
        with suppress(OSError):
            return self._path(recipe_id).with_suffix(".name").read_text(encoding="utf-8")
        return None

    def variants(self, recipe_id: str) -> list[str]:
        """The ids of the kept recipes that differ from this one in their threshold at most. This blocks."""
        family = _family(self._path(recipe_id))
        return [path.stem for path in self._folder.glob("*.recipe") if family and _family(path) == family]

    async def put_live(self, link: Link, path: Path, name: str) -> str:
        """Returns its id once the station inspects with it. If it is refused, the station keeps the old one."""
        try:
            content = await asyncio.to_thread(path.read_bytes)
        except OSError as error:
            raise EdgeError(f"{printable(path)}: {error.strerror}; teach it again") from error
        if not 0 < len(content) <= MOST_RECIPE_BYTES:
            raise EdgeError(f"{name}: {_TOO_LARGE}")
        async with self._turns[link.name]:
            for offset in range(0, len(content), CHUNK_BYTES):
                chunk = content[offset : offset + CHUNK_BYTES]
                answer = await link.ask(PutRecipe(name=name[:200], size=len(content), offset=offset, data=chunk))
            with suppress(EdgeError):  # it is live all the same, and can be fetched
                await asyncio.to_thread(self._keep, answer.recipe or "", content)
        return answer.recipe or ""

    def previous(self, link: Link) -> str | None:
        """The name of the recipe that `go_back` would bring back."""
        return (link.status and link.status.previous_recipe_name) or None

    async def go_back(self, link: Link) -> str:
        """Returns the id of the recipe now in use."""
        return (await link.ask(GoBack())).recipe or ""

    def follow(self, link: Link, message: BusVerdict | Status) -> None:
        """A listener, which keeps a copy of each recipe that a station says it uses."""
        if not isinstance(message, Status) or not message.recipe or message.is_last:
            return
        recipe_id, task = self._following.get(link.name, ("", None))
        if recipe_id != message.recipe:
            if task:
                task.cancel()
            self._following[link.name] = message.recipe, asyncio.create_task(self._copy(link, message))

    async def _copy(self, link: Link, status: Status) -> None:
        with suppress(EdgeError):
            name_path = self._path(status.recipe).with_suffix(".name")
            await asyncio.to_thread(write_atomically, name_path, status.recipe_name.encode())
        for pause_s in (0, 1, _RETRY_S, 10 * _RETRY_S):  # whoever needs it asks again, and hears why it fails
            await asyncio.sleep(pause_s)
            with suppress(EdgeError):
                await self.of(link)
                return

    def _path(self, recipe_id: str) -> Path:
        return self._folder / f"{as_file_name(recipe_id)}.recipe"

    def _keep(self, recipe_id: str, content: bytes) -> Path:
        write_atomically(path := self._path(recipe_id), content)
        with suppress(OSError):  # another station's thread is pruning too
            kept_bytes = 0
            for rank, old in enumerate(sorted(self._folder.glob("*.recipe"), key=lambda old: -old.stat().st_mtime)):
                kept_bytes += old.stat().st_size
                if old != path and (rank >= _MOST_KEPT or kept_bytes > _MOST_KEPT_BYTES):
                    old.unlink()
        return path


@lru_cache(2 * _MOST_KEPT)
def _family(path: Path) -> str | None:
    try:
        return read_recipe(path).with_threshold(0.0).id
    except EdgeError:
        return None
