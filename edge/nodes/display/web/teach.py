"""The routes of the Teach view."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import msgspec
from aiohttp import web
from msgspec import Struct

from edge.config.grading import GradingConfig
from edge.errors import EdgeError
from edge.inspection.recipe import read_recipe
from edge.learn.metrics import wilson
from edge.nodes.display.state import body_of, display_of, json_answer
from edge.nodes.display.teaching import MOST_UPLOAD_BYTES, Teaching
from edge.nodes.display.web import teach_requests as sent
from edge.nodes.display.web.teach_collecting import Collection

routes = web.RouteTableDef()
_collections: WeakKeyDictionary[Teaching, dict[str, Collection]] = WeakKeyDictionary()  # by station
_Query = TypeVar("_Query")


def _query_of(request: web.Request, kind: type[_Query]) -> _Query:
    try:
        return msgspec.convert(dict(request.query), kind, strict=False)
    except msgspec.ValidationError as error:
        raise EdgeError(f"the request cannot be read ({error}); reload the page") from error


def _plain(method: str, path: str, kind: type[_Query], work: Callable[[Teaching, _Query], Any]) -> None:
    """A route that answers with one blocking call."""

    @routes.route(method, f"/api/teach/{path}")
    async def answer(request: web.Request) -> web.Response:
        asked = _query_of(request, kind) if method == "GET" else await body_of(request, kind)
        return json_answer(await asyncio.to_thread(work, display_of(request).teaching, asked))


def _set_passing(teaching: Teaching, asked: sent.Passing) -> None:
    """One name at a time, so that a page that is out of date cannot undo another's choice."""
    classes = teaching.product(asked.product).classes
    others = [each.name for each in classes if each.passes and each.name != asked.label]
    teaching.set_passing(asked.product, [*others, asked.label] if asked.passes else others)


def _expected(teaching: Teaching, asked: sent.Taught) -> list[dict[str, object]]:
    """The shares of good parts lost and of bad parts passed, among examples that were held out."""
    recipe = read_recipe(teaching.recipe_path(asked.product, asked.lesson))
    if (held_out := recipe.tradeoff) is None:
        return []
    point = held_out.at(recipe.model.threshold)
    errors = ("bad", point.escapes, held_out.bad_count), ("good", point.false_rejects, held_out.good_count)
    return [
        {"parts": parts, "share": share, "at_most": wilson(share, tried)[1], "tried": tried}
        for parts, share, tried in errors
        if share is not None
    ]


_plain("GET", "expected", sent.Taught, _expected)
_plain("GET", "pile", sent.Listing, lambda it, q: it.pile(q.product, q.offset, q.limit))
_plain("GET", "examples", sent.Listing, lambda it, q: it.examples(q.product, q.label, q.offset, q.limit))
_plain("GET", "board", sent.Picture, lambda it, q: it.board(q.product, q.picture))
_plain("GET", "groups", sent.Product, lambda it, q: it.groups(q.product))
_plain("POST", "create", sent.New, lambda it, q: it.create(q.product, q.kind))
_plain("POST", "remove-product", sent.Product, lambda it, q: it.remove_product(q.product))
_plain("POST", "name", sent.Items, lambda it, q: it.name(q.product, q.items, q.label))
_plain("POST", "remove", sent.Items, lambda it, q: it.remove(q.product, q.items))
_plain("POST", "to-pile", sent.Items, lambda it, q: it.to_pile(q.product, q.items))
_plain("POST", "mark", sent.Marks, lambda it, q: it.mark(q.product, q.picture, q.marks))
_plain("POST", "passing", sent.Passing, _set_passing)
_plain("POST", "train", sent.Training, lambda it, q: it.start_training(q.product, q.afresh))
_plain("POST", "cancel", Struct, lambda it, _: it.cancel())


def _collections_of(request: web.Request) -> dict[str, Collection]:
    return _collections.setdefault(display_of(request).teaching, {})


@routes.get("/api/teach/state")
async def state(request: web.Request) -> web.Response:
    teaching = display_of(request).teaching
    # Read before the products, which then hold whatever an ended job or collection has made.
    job = teaching.job()
    collections = msgspec.to_builtins([each.progress for each in _collections_of(request).values()])
    products = await asyncio.to_thread(teaching.products)
    return json_answer({"products": products, "job": job, "collections": collections, "most_bytes": MOST_UPLOAD_BYTES})


@routes.get("/api/teach/picture")
async def picture(request: web.Request) -> web.Response:
    asked = _query_of(request, sent.Picture)
    box = (asked.x, asked.y, asked.width, asked.height) if asked.width else None
    jpeg = await asyncio.to_thread(display_of(request).teaching.picture, asked.product, asked.picture, asked.side, box)
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})


@routes.post("/api/teach/upload")
async def upload(request: web.Request) -> web.Response:
    """The body is one file, and the app's limit ends the reading of one that is too large."""
    asked, teaching = _query_of(request, sent.Upload), display_of(request).teaching
    data = await request.read()
    added = await asyncio.to_thread(teaching.add_upload, asked.product, asked.name, data, asked.label, asked.split)
    return json_answer(added)


@routes.post("/api/teach/collect")
async def collect(request: web.Request) -> web.Response:
    asked, display = await body_of(request, sent.Collecting), display_of(request)
    product = await asyncio.to_thread(display.teaching.product, asked.product)
    link, collections = display.stations.named(asked.station), _collections_of(request)
    if link.trouble:
        raise EdgeError(f"{link.name}: {link.trouble}")
    if (last := collections.get(link.name)) and not last.progress.ended:
        raise EdgeError(f"{link.name} is already collecting for {last.progress.product}; stop that first")
    collections[link.name] = Collection(display.teaching, link, product.name, asked.limit)
    return json_answer({})


@routes.post("/api/teach/stop")
async def stop(request: web.Request) -> web.Response:
    if collection := _collections_of(request).get((await body_of(request, sent.Station)).station):
        await collection.stop()
    return json_answer({})


@routes.post("/api/teach/group")
async def group(request: web.Request) -> web.Response:
    asked, display = await body_of(request, sent.AtStation), display_of(request)
    status = display.stations.named(asked.station).status
    recipe = await asyncio.to_thread(display.recipes.path_of, status.recipe) if status and status.recipe else None
    return json_answer(await asyncio.to_thread(display.teaching.start_grouping, asked.product, recipe))


@routes.post("/api/teach/trial")
async def trial(request: web.Request) -> web.Response:
    asked, display = await body_of(request, sent.Lesson), display_of(request)
    link = display.stations.named(asked.station)
    grading = GradingConfig() if link.status and not link.status.graded else None  # its rules are not on the bus
    job = await asyncio.to_thread(display.teaching.start_trial, asked.product, asked.lesson, link.name, grading)
    return json_answer(job)


@routes.post("/api/teach/live")
async def put_live(request: web.Request) -> web.Response:
    asked, display = await body_of(request, sent.Lesson), display_of(request)
    path = await asyncio.to_thread(display.teaching.recipe_path, asked.product, asked.lesson)
    return json_answer(await display.recipes.put_live(display.stations.named(asked.station), path, asked.lesson))


@routes.post("/api/teach/back")
async def go_back(request: web.Request) -> web.Response:
    asked, display = await body_of(request, sent.Back), display_of(request)
    link = display.stations.named(asked.station)
    if link.status and link.status.recipe != asked.recipe:
        raise EdgeError(f"{link.name} has changed its recipe meanwhile; see which is live before you go back")
    return json_answer(await display.recipes.go_back(link))
