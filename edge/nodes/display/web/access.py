"""Who may ask what: the right host name for everything, and our own page and the login for any change."""

import asyncio
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

import msgspec
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from edge.errors import EdgeError
from edge.nodes.display.login import SESSION_S, Login
from edge.nodes.display.state import body_of, json_answer

LOGIN = web.AppKey("login", Login)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}
_NEED_NO_LOGIN = ("/api/login", "/api/logout")
_MOST_LOGIN_BYTES = 4096
routes = web.RouteTableDef()


def guard(names: Iterable[str]) -> Middleware:
    """`names` are those of this machine, besides its addresses and its host name."""
    machine = socket.gethostname()
    ours = {name.lower().rstrip(".") for name in ("localhost", machine, f"{machine.split('.')[0]}.local", *names)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _is_one_of(request.host, ours):
            return _refusal(403, "the display is not known by this name; use its address, or give the name as --name")
        changes = request.method not in (hdrs.METH_GET, hdrs.METH_HEAD)
        origin = request.headers.get(hdrs.ORIGIN)
        if (changes or origin is not None) and origin not in (f"http://{request.host}", f"https://{request.host}"):
            return _refusal(403, "the request did not come from the display's own page")
        if changes and request.path not in _NEED_NO_LOGIN and not await _is_logged_in(request):
            return _refusal(401, "log in first")
        return await handler(request)

    return check


def _is_one_of(host: str, names: set[str]) -> bool:
    """Another site can point its own name at this machine, but it cannot be served from our bare address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name.rstrip(".") in names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault(hdrs.CACHE_CONTROL, "no-cache")


def _refusal(status: int, text: str) -> web.Response:
    return json_answer({"error": text}, status)


def _cookie_name(request: web.Request) -> str:
    return f"edge-{request.url.port}"  # browsers share cookies among a machine's ports


def _token(request: web.Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


async def _is_logged_in(request: web.Request) -> bool:
    return await asyncio.to_thread(request.app[LOGIN].knows, _token(request))


class _Attempt(msgspec.Struct):
    password: str


@routes.get("/api/login")
async def login_state(request: web.Request) -> web.Response:
    try:
        await asyncio.to_thread(request.app[LOGIN].stored)
    except EdgeError as error:
        return json_answer({"logged_in": False, "trouble": str(error)})
    return json_answer({"logged_in": await _is_logged_in(request), "trouble": None})


@routes.post("/api/login")
async def log_in(request: web.Request) -> web.Response:
    login, address = request.app[LOGIN], request.remote or ""
    attempt = await body_of(request, _Attempt, _MOST_LOGIN_BYTES)
    if not login.may_try(address):
        return _refusal(429, "Too many wrong passwords. Wait a minute, then try again.")
    token = login.begin(address, await asyncio.to_thread(login.check, attempt.password))
    answer = json_answer({})
    answer.set_cookie(
        _cookie_name(request), token, max_age=SESSION_S, httponly=True, samesite="Strict", secure=request.secure
    )
    return answer


@routes.post("/api/logout")
async def log_out(request: web.Request) -> web.Response:
    request.app[LOGIN].end(_token(request))
    answer = json_answer({})
    answer.del_cookie(_cookie_name(request))
    return answer
