"""The Set up view: aiming, the region and the threshold."""

import asyncio
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from edge.arrays import Array
from edge.commands import Photo, SetRegion, Snapshot
from edge.decoding import Encoded, decode
from edge.errors import EdgeError
from edge.inspection.recipe import read_recipe
from edge.messages import Box
from edge.nodes.display.aiming import Clipping, clipping, sharpness
from edge.nodes.display.links import Link
from edge.nodes.display.state import body_of, display_of, json_answer
from edge.nodes.display.thresholds import Outlook, can_be_moved, outlook, write_with_threshold

routes = web.RouteTableDef()
_OVERVIEW_SIDE, _DETAIL_SIDE = 832, 224
_SHARED_S = 0.25  # viewers share an overview for so long, as each costs the station a pass over a whole frame
_RECENT_PARTS = 2000
_Share = Annotated[float, Meta(ge=0, le=1)]
_overviews: WeakKeyDictionary[Link, tuple[float, asyncio.Task[tuple[Photo, Clipping]]]] = WeakKeyDictionary()


class _Spot(Struct):
    x: _Share = 0.5
    y: _Share = 0.5


class _Back(Struct):
    station: str
    recipe: str  # the one that the user saw


class _Threshold(_Back):
    threshold: float


class _Region(Struct):
    station: str
    region: Box | None


@routes.get("/api/setup/frame")
async def frame(request: web.Request) -> web.Response:
    """The next frame reduced, and the pixels around a spot of it as they are."""
    link = display_of(request).stations.named(request.query.get("station", ""))
    try:
        spot = msgspec.convert(dict(request.query), _Spot, strict=False)
    except msgspec.ValidationError as error:
        raise EdgeError(f"the spot cannot be read ({error}); tap the picture again") from error
    coming = asyncio.shield(_shared_overview(link))
    size = (link.status and link.status.frame_size) or (await coming)[0].box[2:]
    (overview, clipped), (detail, sharp) = await asyncio.gather(coming, _detail(link, spot, size))
    return json_answer({"overview": overview, "detail": detail, "sharpness": sharp, **clipped._asdict()})


@routes.post("/api/setup/region")
async def region(request: web.Request) -> web.Response:
    wish = await body_of(request, _Region)
    await display_of(request).stations.named(wish.station).ask(SetRegion(region=wish.region))
    return json_answer({})


@routes.get("/api/setup/threshold")
async def threshold(request: web.Request) -> web.Response:
    display = display_of(request)
    link = display.stations.named(request.query.get("station", ""))
    if (path := await display.recipes.of(link)) is None:
        raise EdgeError(f"{link.name}: has no recipe; teach it one")
    graded = bool(link.status and link.status.graded)

    def look() -> Outlook | None:
        if not can_be_moved(recipe := read_recipe(path)):
            return None
        recent = display.archive.scores(link.name, display.recipes.variants(path.stem), _RECENT_PARTS)
        return outlook(recipe, recent, graded)

    return json_answer({"recipe": path.stem, "graded": graded, "outlook": await asyncio.to_thread(look)})


@routes.post("/api/setup/threshold")
async def move_threshold(request: web.Request) -> web.Response:
    display, wish = display_of(request), await body_of(request, _Threshold)
    link = display.stations.named(wish.station)
    path = await display.recipes.of(link)
    name = _name_if_still(link, wish.recipe)
    if path is None or path.stem != wish.recipe:
        raise _changed(link)
    with TemporaryDirectory(prefix="edge-") as folder:
        await asyncio.to_thread(write_with_threshold, path, wish.threshold, moved := Path(folder, "moved.recipe"))
        return json_answer({"recipe": await display.recipes.put_live(link, moved, name)})


@routes.post("/api/setup/back")
async def back(request: web.Request) -> web.Response:
    display, wish = display_of(request), await body_of(request, _Back)
    _name_if_still(link := display.stations.named(wish.station), wish.recipe)
    return json_answer({"recipe": await display.recipes.go_back(link)})


def _name_if_still(link: Link, recipe_id: str) -> str:
    if link.status is None or link.status.recipe != recipe_id:
        raise _changed(link)
    return link.status.recipe_name


def _changed(link: Link) -> EdgeError:
    return EdgeError(f"{link.name}: its recipe has just changed; look again, then choose")


def _shared_overview(link: Link) -> asyncio.Task[tuple[Photo, Clipping]]:
    now_s = asyncio.get_running_loop().time()
    asked_s, task = _overviews.get(link, (-math.inf, None))
    if task is None or (task.done() and now_s > asked_s + _SHARED_S):
        _overviews[link] = now_s, (task := asyncio.create_task(_overview(link)))
    return task


async def _overview(link: Link) -> tuple[Photo, Clipping]:
    (photo,) = (await link.ask(Snapshot(longest_side=_OVERVIEW_SIDE))).photos
    box = (link.status and link.status.region) or photo.box

    def measure() -> Clipping:
        bgr = _pixels(photo)
        x, y, width, height = (px * bgr.shape[1] // photo.box[2] for px in box)
        return clipping(inside if (inside := bgr[y : y + height, x : x + width]).size else bgr)

    return photo, await asyncio.to_thread(measure)


async def _detail(link: Link, spot: _Spot, size: tuple[int, int]) -> tuple[Photo, float]:
    width, height = (min(_DETAIL_SIDE, px) for px in size)
    x = min(max(round(spot.x * size[0] - width / 2), 0), size[0] - width)
    y = min(max(round(spot.y * size[1] - height / 2), 0), size[1] - height)
    (photo,) = (await link.ask(Snapshot(box=(x, y, width, height), format="png"))).photos
    return photo, await asyncio.to_thread(lambda: sharpness(_pixels(photo)))


def _pixels(photo: Photo) -> Array:
    return decode(Encoded("snapshot", photo.data))[0]
