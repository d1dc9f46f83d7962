"""How soon the Live view shows a verdict, a frozen station and a frozen display.

A station, a display and Chromium run as processes. Four more viewers are connected, and one of them has stalled.
Run it from the checkout: python benchmarks/live.py [SECONDS]
"""

import asyncio
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import aiohttp
from playwright.async_api import Page, async_playwright

ONE_BOARD_A_SECOND = 'recipe = "softwood"\nfps = 1'
FIFTY_SEEDS_A_SECOND = '[sim]\nscene = "seeds"\nseeds_in_view = 70'  # with no recipe, so each is unsure and pictured
# A verdict was published `latency_ms` after its `time`. It is on the screen with the frame after it was drawn.
WATCH = """async () => {
    const published = new Map(), painted = (list, at) => requestAnimationFrame(() => list.push(Date.now() - at));
    window.delays = { strip: [], banner: [] };
    (await import("/page/core.js")).onEvent(({ type, verdict }) => {
        if (type !== "verdict") return;
        published.set(verdict.part, Date.parse(verdict.time) + verdict.latency_ms);
        painted(delays.strip, published.get(verdict.part));
    });
    const banner = document.querySelector(".live-banner");
    new MutationObserver(() => {
        const at = published.get(Number(banner.dataset.part));
        if (published.delete(Number(banner.dataset.part))) painted(delays.banner, at);
    }).observe(banner, { attributeFilter: ["data-part"] });
}"""


def start(stack: ExitStack, *arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "edge", *map(str, arguments)]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    return process


def resident_mb(process: subprocess.Popen[str]) -> float:
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


async def view(session: aiohttp.ClientSession, url: str, stalls: bool) -> None:
    while True:
        async with session.ws_connect(f"{url}/api/live/events") as socket:
            await socket.send_str("pictures")
            if stalls:
                await asyncio.sleep(10)
                continue
            async for _ in socket:
                await socket.send_str("pictures")


async def notice_s(page: Page, process: subprocess.Popen[str]) -> float:
    process.send_signal(signal.SIGSTOP)
    frozen_s = time.monotonic()
    await page.wait_for_function("() => document.querySelector('.live-banner.halted')")
    noticed_s = time.monotonic() - frozen_s
    process.send_signal(signal.SIGCONT)
    await page.wait_for_selector(".live-stage:not(.old)")
    return noticed_s


async def measure(page: Page, folder: Path, settings: str, seconds: float) -> None:
    endpoint, config = f"ipc://{folder}/bus", folder / "edge.toml"
    config.write_text(f'[station]\nsource = "sim"\npublish = "{endpoint}"\n{settings}')
    with ExitStack() as stack:
        station = start(stack, "run", config)
        display = start(stack, "display", endpoint, "--port", 0, "--data", folder)
        url = next(line for line in display.stderr if "http://" in line).split()[-1]
        await page.goto(url)
        await page.wait_for_selector(".live-scene img", timeout=300_000)
        async with aiohttp.ClientSession() as session:

            async def status() -> dict:
                return (await (await session.get(f"{url}/api/live/stations")).json())["stations"][0]["status"]

            viewers = [asyncio.create_task(view(session, url, stalls=number == 0)) for number in range(4)]
            await asyncio.sleep(3)
            await page.evaluate(WATCH)
            before, before_mb = await status(), resident_mb(display)
            await asyncio.sleep(seconds)
            delays, after, after_mb = await page.evaluate("delays"), await status(), resident_mb(display)
            for viewer in viewers:
                viewer.cancel()
        parts, dropped = (after[key] - before[key] for key in ("next_seq", "dropped"))
        print(f"{parts / seconds:.0f} parts/s, {dropped} dropped; the display: {before_mb:.0f} to {after_mb:.0f} MB")
        for place, times_ms in delays.items():
            print(
                f"  to the {place}: median {median(times_ms):.0f} ms, worst {max(times_ms):.0f} ms of {len(times_ms)}"
            )
        for name, process in (("station", station), ("display", display)):
            print(f"  a frozen {name} shows after {await notice_s(page, process):.2f} s")
        stopped_s = time.monotonic()
        display.terminate()
        display.wait()
        print(f"  SIGTERM ends the display in {time.monotonic() - stopped_s:.2f} s")


async def main(seconds: float) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for settings in (ONE_BOARD_A_SECOND, FIFTY_SEEDS_A_SECOND):
            with TemporaryDirectory() as folder:
                async with await browser.new_page(viewport={"width": 1024, "height": 768}) as page:
                    await measure(page, Path(folder), settings, seconds)


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]) if sys.argv[1:] else 30))
