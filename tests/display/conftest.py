import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.display.rig import running_display, running_station, wait_until

TABLET, PHONE = {"width": 1024, "height": 768}, {"width": 390, "height": 844}
# Chromium logs every refusal and lost connection, also those that the page expects and explains.
_EXPECTED = ("status of 400", "status of 401", "status of 429", "net::ERR_", "WebSocket")


@pytest.fixture
def site(tmp_path):
    """A display whose station is silent. Feed it through `site.display.archive`."""
    with running_display(tmp_path / "data") as site:
        yield site


@pytest.fixture
def line(tmp_path):
    """A display with the station "top", which inspects simulated boards with the starter recipe."""
    with running_station("softwood") as endpoint, running_display(tmp_path / "data", endpoint) as site:
        wait_until(lambda: (status := site.display.stations.links[0].status) and status.next_seq, 300)
        yield site


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests must not meet
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def checked_page(browser, size):
    """Fails on a console error, a request to another origin, or a page wider than the screen."""
    faults, hosts = [], set()
    with browser.new_context(viewport=size, has_touch=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location['url']}"))
        page.on("request", lambda request: request.url.startswith("http") and hosts.add(urlsplit(request.url).netloc))
        yield page
        assert [fault for fault in faults if not any(text in fault for text in _EXPECTED)] == []
        assert len(hosts) <= 1
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.fixture(params=[TABLET, PHONE], ids=["tablet", "phone"])
def page(browser, request):
    with checked_page(browser, request.param) as page:
        yield page


@pytest.fixture
def tablet(browser):
    with checked_page(browser, TABLET) as page:
        yield page


@pytest.fixture
def phone(browser):
    with checked_page(browser, PHONE) as page:
        yield page
