"""The display node's life: open its data, link to the stations, serve the page, and close in order."""

import asyncio
import errno
import os
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple

from aiohttp import web

from edge.archive import Archive
from edge.config.display import DisplayConfig
from edge.errors import EdgeError, WrongCallError
from edge.nodes.display.links import Stations
from edge.nodes.display.recipes import Recipes
from edge.nodes.display.state import Display
from edge.nodes.display.teaching import Teaching
from edge.nodes.display.web.app import make_app
from edge.service import Supervisor

_TICK_S = 0.1
_LAST_ANSWERS_S = 1.0
Note = Callable[[str], None]


class Served(NamedTuple):
    display: Display
    url: str


def run_display(
    settings: DisplayConfig, data: Path, keys: str | None, stop: Event, note: Note, on_ready: Callable[[Served], None]
) -> None:
    """Serve until `stop` is set."""

    async def run() -> None:
        supervisor = Supervisor()
        async with _serving(settings, data, keys, note) as served:
            on_ready(served)
            supervisor.describe(f"serving {served.url}")
            while not stop.is_set():
                supervisor.progress()
                await asyncio.sleep(_TICK_S)
            supervisor.stopping()

    asyncio.run(run())


@asynccontextmanager
async def _serving(settings: DisplayConfig, data: Path, keys: str | None, note: Note) -> AsyncIterator[Served]:
    tls = _tls(settings)
    async with AsyncExitStack() as stack:
        archive = Archive(data / "archive", settings.budget_mb * 10**6)
        stack.callback(archive.close)
        teaching, recipes = Teaching(data / "teach", archive), Recipes(data / "recipes")
        stack.callback(teaching.close)
        stations = await stack.enter_async_context(Stations(settings.stations, keys, archive, note))
        stack.enter_context(stations.listening(recipes.follow))
        display = Display(data, archive, stations, recipes, teaching)
        runner = web.AppRunner(make_app(display, settings.names), access_log=None, shutdown_timeout=_LAST_ANSWERS_S)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port, ssl_context=tls).start()
        except OSError as error:
            raise EdgeError(f"{settings.host}:{settings.port}: {_why_not_served(error)}") from error
        yield Served(display, f"{'https' if tls else 'http'}://{_shown(settings.host)}:{runner.addresses[0][1]}")


def _shown(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return f"{os.uname().nodename.split('.')[0]}.local"
    return f"[{host}]" if ":" in host else host


def _why_not_served(error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return "the port is in use, perhaps by another display; stop that, or give another --port"
    if error.errno == errno.EACCES:
        return "this user may not open the port; give a --port of 1024 or more"
    return "cannot be listened on; give --host an address of this machine, or 0.0.0.0 for all"


def _tls(settings: DisplayConfig) -> ssl.SSLContext | None:
    if settings.cert_file is None:
        if settings.key_file is not None:
            raise WrongCallError("a key file needs its certificate; give --cert-file too")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        cure = "give a certificate and its key as readable PEM files, with no passphrase"
        raise EdgeError(f"{settings.cert_file}: cannot be used ({error.strerror}); {cure}") from error
    return context
