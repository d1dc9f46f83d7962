"""Looking back: verdicts, their pictures and recipes, corrections, the export and the report."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
from aiohttp import hdrs, web
from msgspec import Struct

from edge.archive import Entry, Filter
from edge.commands import Photo, Pictures
from edge.decoding import Encoded
from edge.errors import EdgeError
from edge.nodes.display.state import Display, body_of, display_of, json_answer
from edge.nodes.display.web.archive_export import export
from edge.nodes.display.web.archive_query import filter_of, number_of
from edge.nodes.display.web.archive_report import report_on
from edge.picture import Picture

_PAGE, _LONGEST_PAGE = 40, 200
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 320, 75
routes = web.RouteTableDef()
routes.get("/api/archive/verdicts.csv", allow_head=False)(export)


class _Correction(Struct, forbid_unknown_fields=True):
    """Names the part by its `id` in the archive, or as the bus does."""

    label: str | None  # None takes a correction back
    id: int | None = None
    station: str = ""
    run: str = ""
    seq: int = -1


@routes.get("/api/archive/overview")
async def overview(request: web.Request) -> web.Response:
    archive = display_of(request).archive

    def gather() -> dict[str, object]:
        return {
            "stations": archive.stations(),
            "labels": archive.labels(),
            "used_bytes": archive.used_bytes,
            "budget_bytes": archive.budget_bytes,
            "trouble": archive.trouble,
        }

    return json_answer(await asyncio.to_thread(gather))


@routes.get("/api/archive/verdicts")
async def verdicts(request: web.Request) -> web.Response:
    wanted = filter_of(request, "before", "limit")
    before, limit = number_of(request, "before"), number_of(request, "limit", 1, _LONGEST_PAGE) or _PAGE
    entries, older = await asyncio.to_thread(display_of(request).archive.entries, wanted, before, limit)
    return json_answer({"entries": entries, "next": older})


@routes.get("/api/archive/verdicts/{id}")
async def detail(request: web.Request) -> web.Response:
    display = display_of(request)
    entry = _found(await asyncio.to_thread(display.archive.entry, number_of(request, "id") or 0))
    return json_answer({"entry": entry, "recipe": await asyncio.to_thread(_recipe, display, entry.verdict.recipe)})


@routes.get("/api/archive/verdicts/{id}/{kind:photos|thumbnails}/{number}")
async def picture(request: web.Request) -> web.Response:
    photos = await asyncio.to_thread(display_of(request).archive.photos, number_of(request, "id") or 0)
    if (number := number_of(request, "number") or 0) >= len(photos):
        raise EdgeError("this picture is not in the archive, or no longer; refresh the list")
    content = photos[number].data
    if request.match_info["kind"] == "thumbnails":
        content = await asyncio.to_thread(_thumbnail, photos[number])
    # A new archive gives out the same ids again, so only an address that also names the part may be kept.
    keeping = "private, max-age=604800, immutable" if "part" in request.query else "no-cache"
    kind = "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
    return web.Response(body=content, content_type=kind, headers={hdrs.CACHE_CONTROL: keeping})


@routes.get("/api/archive/recipe")
async def recipe_file(request: web.Request) -> web.FileResponse:
    display, recipe_id = display_of(request), request.query.get("id", "")
    if not (path := await asyncio.to_thread(display.recipes.path_of, recipe_id)):
        raise EdgeError(f"recipe {recipe_id[:60]!r}: the display has no copy of it; look for it on the station")
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{(_name_of(display, recipe_id) or '')[:60]}-{recipe_id}").strip("-")
    return web.FileResponse(path, headers={hdrs.CONTENT_DISPOSITION: f'attachment; filename="{name}.recipe"'})


@routes.get("/api/archive/labels")
async def labels(request: web.Request) -> web.Response:
    """It leaves the archive alone: Live asks often, and each fresh reading costs a commit."""
    display = display_of(request)
    recipe = await asyncio.to_thread(_name_and_file, display, request.query.get("recipe", ""))
    return json_answer(await asyncio.to_thread(display.teaching.labels_for, *recipe))


@routes.post("/api/archive/correct")
async def correct(request: web.Request) -> web.Response:
    display, asked = display_of(request), await body_of(request, _Correction)
    archive = display.archive
    find = partial(archive.find, asked.station, asked.run, asked.seq)
    entry = _found(await asyncio.to_thread(find if asked.id is None else partial(archive.entry, asked.id)))
    if asked.label is not None and not entry.photo_boxes:
        await _rescue_photos(display, entry)

    def carry_out() -> dict[str, object]:
        message = display.teaching.correct(entry.id, asked.label, *_name_and_file(display, entry.verdict.recipe))
        return {"message": message, "correction": _found(archive.entry(entry.id)).correction}

    return json_answer(await asyncio.to_thread(carry_out))


@routes.get("/api/archive/report")
async def report(request: web.Request) -> web.Response:
    display, period = display_of(request), filter_of(request)
    if period != Filter(period.station, period.since, period.until):
        raise EdgeError("a report covers every verdict of its period; give only station, since and until")

    def gather() -> dict[str, object]:
        summary, rest = report_on(display.archive, period)
        return {"summary": summary, "recipes": [_recipe(display, use.recipe) for use in summary.recipes], **rest}

    return json_answer(await asyncio.to_thread(gather))


def _found(entry: Entry | None) -> Entry:
    if not entry:
        raise EdgeError("this verdict is not in the archive, or not yet; try again, or choose another")
    return entry


async def _rescue_photos(display: Display, entry: Entry) -> None:
    """Few passes have a picture in the archive, but the station still has those of its latest parts."""
    verdict = entry.verdict
    with suppress(EdgeError):
        link = display.stations.named(entry.station)
        if link.alive and link.status and link.status.run == verdict.run:
            answer = await link.ask(Pictures(run=verdict.run, part=verdict.part, format="png"))
            display.archive.add_photos(entry.station, verdict, answer.photos)


def _name_of(display: Display, recipe_id: str) -> str | None:
    in_use = {status.recipe: status.recipe_name for link in display.stations.links if (status := link.status)}
    return in_use.get(recipe_id) or display.recipes.name_of(recipe_id)


def _recipe(display: Display, recipe_id: str) -> dict[str, object]:
    return {
        "id": recipe_id,
        "name": _name_of(display, recipe_id),
        "is_kept": bool(display.recipes.path_of(recipe_id)),
    }


def _name_and_file(display: Display, recipe_id: str) -> tuple[str, Path | None]:
    """A recipe with no known name goes by its id."""
    return _name_of(display, recipe_id) or recipe_id, display.recipes.path_of(recipe_id)


def _thumbnail(photo: Photo) -> bytes:
    whole = Picture("archive", Encoded("the archived picture", photo.data))
    pixels = whole.read(whole.shrink_to(_THUMBNAIL_SIDE))
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _THUMBNAIL_QUALITY])[1].tobytes()
