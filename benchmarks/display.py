"""A real `edge run` and `edge display`, with five viewers and a training run: `python -m benchmarks.display [SECONDS]`.

One viewer is Chromium, three ask as the page does but draw nothing, and one asks and never reads.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import numpy as np
from msgspec.structs import replace
from playwright.async_api import async_playwright

from benchmarks.line import seed_inspector
from benchmarks.station import cpu_s_and_mb
from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, print_table
from edge.archive import Archive
from edge.bus.publisher import Publisher
from edge.bus.subscriber import subscribe
from edge.bus.wire import decode
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.decoding import encode
from edge.inspection.recipe import save_recipe
from edge.messages import Status
from edge.nodes.display.login import set_password
from tests.plant import free_port, status, verdict

EDGE, PASSWORD, SEEDS = (sys.executable, "-m", "edge"), "benchmark", SimConfig(scene="seeds")
LOADS = {
    "seeds, 14 frames a second": 'station.recipe = "seeds.recipe"\nsim.scene = "seeds"',
    "13 MP boards, 1 a second": (
        f'station.recipe = "softwood"\nstation.fps = 1\nsim.width_px = {FRAME_WIDTH}\nsim.height_px = {FRAME_HEIGHT}'
    ),
}
# From a verdict's publishing until the browser has painted it: as a mark in the strip, and large with its picture.
STOPWATCH = """
window.timesMs = {strip: [], picture: []};
const published = new Map(), timed = new Set();
const stop = (kind, part) =>
  requestAnimationFrame(() => setTimeout(() => timesMs[kind].push(Date.now() - published.get(part))));
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", ({data}) => JSON.parse(data).forEach(({type, verdict}) => {
      if (verdict) published.set(verdict.part, Date.parse(verdict.time) + verdict.latency_ms);
      if (type === "verdict") stop("strip", verdict.part);
    }));
  }
};
document.addEventListener("load", ({target}) => {
  const part = Number(target.closest(".live-scene")?.dataset.part);
  if (published.has(part) && !timed.has(part) && timed.add(part)) stop("picture", part);
}, true);
"""


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([*EDGE, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def display_of(endpoint, data):
    set_password(data, PASSWORD)
    with running("display", endpoint, "--data", data, "--port", "0", stderr=subprocess.PIPE) as process:
        yield process, next(line for line in process.stderr if "The page is at" in line).split()[-1]


def latest_status(endpoint):
    with subscribe(endpoint) as socket:
        while socket.poll(60_000):
            if isinstance(message := decode(socket.recv_multipart()), Status) and message.next_seq:
                return message
    raise RuntimeError("the station is silent")


async def view(client, reads):
    while not asyncio.current_task().cancelling():  # closing a broken socket can swallow the cancellation
        with suppress(ConnectionError):  # the display hangs up on the stalled one
            async with client.ws_connect("/api/live/events") as socket:
                while True:
                    await socket.send_str("pictures")
                    await (socket.receive_str() if reads else asyncio.sleep(0.05))


async def ask_for_figures(client, station):
    while True:
        await (await client.get("/api/live/figures", params={"station": station, "minutes": 15})).read()
        await asyncio.sleep(2.1)


async def train(client, jobs):
    while True:
        await client.post("/api/teach/train", json={"product": "seeds", "afresh": True})
        while (job := (await (await client.get("/api/teach/state")).json())["job"])["state"] == "running":
            await asyncio.sleep(0.3)
        assert job["state"] == "done", job
        jobs.append(job)


@asynccontextmanager
async def audience(url, station, jobs):
    """Yields Chromium's page."""
    login = {"headers": {"Origin": url}, "cookie_jar": aiohttp.CookieJar(unsafe=True), "raise_for_status": True}
    async with aiohttp.ClientSession(url, **login) as client, async_playwright() as playwright:
        await client.post("/api/login", json={"password": PASSWORD})
        await client.post("/api/teach/create", json={"product": "seeds", "kind": "parts"})
        for number, (picture, label) in enumerate(SimulatedLine(SEEDS).seed_examples(400)):
            upload = {"product": "seeds", "name": f"{number}.png", "label": label}
            await client.post("/api/teach/upload", params=upload, data=encode(picture.read(), "png"))
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1024, "height": 768})
        await page.add_init_script(STOPWATCH)
        await page.goto(url)
        async with asyncio.TaskGroup() as group:
            others = [view(client, reads) for reads in (True, True, True, False)]
            others += [ask_for_figures(client, station) for _ in range(3)]
            tasks = [group.create_task(work) for work in (*others, train(client, jobs))]
            yield page
            for task in tasks:
                task.cancel()


async def observed(endpoint, processes, seconds):
    """The frames dropped, the parts a second, and for each process its busy cores and its MB at each quarter."""
    before, samples = await asyncio.to_thread(latest_status, endpoint), []
    for pause_s in (0, *[seconds / 4] * 4):
        await asyncio.sleep(pause_s)
        samples.append([cpu_s_and_mb(process.pid) for process in processes])
    after = await asyncio.to_thread(latest_status, endpoint)
    rate = (after.next_seq - before.next_seq) / (after.time - before.time).total_seconds()
    use = [
        (f"{(own[-1][0] - own[0][0]) / seconds:.2f}", ", ".join(str(mb) for _, mb in own))
        for own in zip(*samples, strict=True)
    ]
    return after.dropped - before.dropped, rate, *use


async def measured(load, folder, seconds):
    endpoint, jobs = f"tcp://127.0.0.1:{free_port()}", []
    save_recipe(seed_inspector(SEEDS).recipe, folder / "seeds.recipe")
    (folder / "line.toml").write_text(f'station.source = "sim"\nstation.publish = "{endpoint}"\n{load}')
    with running("run", folder / "line.toml", stderr=subprocess.DEVNULL) as station:
        name = latest_status(endpoint).station
        dropped_alone, _, alone = await observed(endpoint, [station], seconds / 4)
        with display_of(endpoint, folder / "data") as (display, url):
            async with audience(url, name, jobs) as page:
                await asyncio.sleep(5)
                await page.evaluate("timesMs = {strip: [], picture: []}")
                dropped, rate, at_station, at_display = await observed(endpoint, [station, display], seconds)
                times_ms = await page.evaluate("timesMs")
    spread = {
        kind: "{:.0f}, {:.0f}, {:.0f}".format(*np.percentile(each, (50, 95, 100))) for kind, each in times_ms.items()
    }
    return {
        "parts a second": f"{rate:.0f}",
        "training runs finished": len(jobs),
        f"frames dropped: alone in {seconds / 4:.0f} s, watched in {seconds:.0f} s": f"{dropped_alone}, {dropped}",
        "station's busy cores: alone, watched": f"{alone[0]}, {at_station[0]}",
        "station's MB alone": alone[1].split()[-1],
        "station's MB, at the start and each quarter": at_station[1],
        "display's MB, likewise": at_display[1],
        "display's busy cores": at_display[0],
        "verdict to its mark on screen: median, 95%, longest, ms": spread["strip"],
        "verdict to its picture on screen, likewise": spread["picture"],
    }


def recorded(folder, rate=5000, seconds=10):
    """With a bare publisher, which has no journal: what the display does not take at once is lost."""
    publisher, sent, beats, sample = Publisher(endpoint := f"ipc://{folder}/flood"), 0, 0, verdict(0)
    with display_of(endpoint, folder / "data") as (display, _):
        while not publisher.has_verdict_subscriber:
            publisher.offer(status("running", 0))
            publisher.wait(0.5)
        start_s, start_cpu_s = time.monotonic(), cpu_s_and_mb(display.pid)[0]
        while (elapsed_s := time.monotonic() - start_s) < seconds + 1:
            while sent < rate * min(elapsed_s, seconds):
                publisher.offer(replace(sample, seq=sent, part=sent, time=datetime.now(UTC)))
                sent += 1
            if beats < (beats := int(2 * elapsed_s)):
                publisher.offer(status("running", sent))
            time.sleep(0.002)
        cpu_s, mb = cpu_s_and_mb(display.pid)
    publisher.close()
    with Archive(folder / "data" / "archive") as archive:
        stored = archive.summary().total
    cost_us = 1e6 * (cpu_s - start_cpu_s) / sent
    return f"At {rate} verdicts a second: {stored} of {sent} archived, {cost_us:.0f} µs of CPU each, {mb} MB"


if __name__ == "__main__":
    results, watched_s = {}, float(sys.argv[1]) if sys.argv[1:] else 120
    for title, settings in LOADS.items():
        with tempfile.TemporaryDirectory() as scratch:
            results[title] = asyncio.run(measured(settings, Path(scratch), watched_s))
    print_table(["", *results], [[row, *(each[row] for each in results.values())] for row in results[title]])
    with tempfile.TemporaryDirectory() as scratch:
        print(recorded(Path(scratch)))
    print(machine())
