"""The page's files and the views' routes, behind one guard."""

from collections.abc import Iterable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from edge.errors import EdgeError
from edge.nodes.display.login import Login
from edge.nodes.display.state import DISPLAY, Display, json_answer
from edge.nodes.display.teaching import MOST_UPLOAD_BYTES
from edge.nodes.display.web import access, archive, live, setup, teach

_PAGE = Path(__file__).parent.parent / "page"


def make_app(display: Display, names: Iterable[str] = ()) -> web.Application:
    app = web.Application(middlewares=[access.guard(names), _explain], client_max_size=MOST_UPLOAD_BYTES)
    app[DISPLAY], app[access.LOGIN] = display, Login(display.data)
    app.on_response_prepare.append(access.add_headers)
    live.prepare(app)
    for view in (access, live, archive, teach, setup):
        app.add_routes(view.routes)
    app.router.add_get("/", _index)
    app.router.add_static("/page", _PAGE)
    return app


async def _index(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / "index.html")


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if (request.content_length or 0) > MOST_UPLOAD_BYTES:
            raise web.HTTPRequestEntityTooLarge(MOST_UPLOAD_BYTES, request.content_length or 0)
        return await handler(request)
    except EdgeError as error:
        return json_answer({"error": str(error).encode(errors="backslashreplace").decode()}, 400)
    except web.HTTPRequestEntityTooLarge:
        return json_answer({"error": "that is too much to send at once; send smaller or fewer files"}, 413)
