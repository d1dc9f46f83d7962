import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import aiohttp
import pytest

from edge.nodes.display.web import live
from tests.display.rig import PASSWORD, running_display, running_station, verdict, wait_until

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
        return thread.submit(asyncio.run, coroutine).result()


def test_a_stalled_viewer_is_owed_only_the_newest_and_a_pass_hides_no_reject():
    mailbox, link = live._Mailbox(), SimpleNamespace(name="top", endpoint="e")
    for seq in range(10_000):
        mailbox.hear(link, verdict(seq, "reject" if seq == 7 else "pass"))
    reject, last, strip = run(mailbox.take())
    assert (reject["verdict"].seq, last["verdict"].seq, strip["outcomes"]) == (7, 9999, ["pass"] * 30)


def test_viewers_are_limited_and_a_stalled_one_loses_its_place(site, monkeypatch):
    monkeypatch.setattr(live, "MOST_VIEWERS", 2)

    async def view():
        async with aiohttp.ClientSession() as session:
            stalled, lively, extra = [await session.ws_connect(f"{site.url}/api/live/events") for _ in range(3)]
            assert (await extra.receive()).data == 1013
            with monkeypatch.context() as briefly:
                briefly.setattr(live, "STALLED_S", 0.5)
                await stalled.send_str("news")
                while (await stalled.receive()).type == aiohttp.WSMsgType.TEXT:
                    pass
            for socket in (lively, await session.ws_connect(f"{site.url}/api/live/events")):
                await socket.send_str("pictures")
                assert (await socket.receive_json())[0]["stations"][0]["alive"] is False

    run(view())


def test_the_figures_come_from_the_archive(site):
    name = site.display.stations.links[0].name
    for seq, outcome in enumerate(["pass", "reject", "pass", "unsure"]):
        site.display.archive.add(name, verdict(seq, outcome))
    site.display.archive.flush()  # the view forces no commit
    figures = site.get(f"/api/live/figures?station={name}&minutes=15").json
    assert (figures["period"]["pass_share"], figures["minute"]["total"]) == (0.5, 4)
    assert [entry["verdict"]["seq"] for entry in figures["recent"]] == [3, 1]
    assert site.get(f"/api/live/figures?station={name}&minutes=x").status == 400


def test_a_reject_is_seen_and_corrected(line, page):
    page.goto(line.url)
    expect(page.locator(".live-scene .name").first).to_be_visible()
    expect(page.get_by_text("Simulated")).to_be_visible()
    page.locator(".live-reject:has(img)").first.click()
    page.get_by_role("button", name="clear", exact=True).click()
    page.get_by_label("Password").fill("not that one")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That is not the password")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Corrected to")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("button", name="Log in")).to_be_visible()


def test_a_dead_station_and_a_lost_display_show_and_recover(tablet, tmp_path):
    top, side = (f"ipc://{tmp_path}/{name}" for name in "ts")
    banner = tablet.locator(".live-main .live-banner")
    with running_station(name="<b>side</b>", publish=side), ExitStack() as display:
        site = display.enter_context(running_display(tmp_path, top, side))
        with running_station(publish=top):
            wait_until(lambda: all(link.alive for link in site.display.stations.links))
            tablet.goto(site.url)
            expect(banner).to_contain_text("Unsure")
            expect(tablet.get_by_role("link", name="Teach it")).to_be_visible()
            expect(tablet.locator(".live-scene img")).to_be_visible()
        expect(banner).to_contain_text("Stopped")
        expect(tablet.locator("#alarm")).to_have_text("Station top is not running.")
        expect(tablet.locator(".live-main .live-stage")).to_contain_class("old")
        tablet.locator(".live-tile", has_text="<b>side</b>").click()
        expect(banner).to_contain_text("Unsure")
        display.close()
        expect(banner).to_contain_text("No connection")
        with running_display(tmp_path, top, side, port=int(site.url.rpartition(":")[2])):
            expect(banner).to_contain_text("Unsure")


def test_a_connection_that_goes_silent_shows(site, tablet):
    asked = []
    tablet.route_web_socket("**/events", lambda socket: socket.on_message(lambda text: asked.append(text)))
    tablet.goto(site.url)
    expect(tablet.locator("#alarm")).to_contain_text("No connection")
    assert asked  # so it had opened


def test_at_fifty_parts_a_second_each_verdict_is_held_with_its_own_picture(site, tablet):
    tablet.goto(site.url)
    tablet.clock.install()
    tablet.clock.pause_at(time.time() + 1000)
    tablet.evaluate("""async () => {
        const { element, hear } = (await import("/page/live-stage.js")).stage("top", true);
        const outcome = (seq) => (seq % 40 == 9 ? "reject" : "pass");
        const part = (seq) => ({ run: "r", seq, part: seq, time: 0, defects: [], outcome: outcome(seq) });
        const tell = (type, seq, photos) => hear({ type, station: "top", verdict: part(seq), photos });
        let seq = 0;
        window.seen = [];
        setInterval(() => {
            hear({ type: "stations", stations: [{ name: "top", alive: true, status: { state: "running" } }] });
            tell("verdict", ++seq);
            const pictured = Math.max(seq - 3, 0), reject = pictured - (pictured + 31) % 40;
            const chosen = pictured - reject < 12 && reject > 0 ? reject : pictured;
            if (seq % 12 == 0) tell("picture", chosen, [{ data: `${chosen}`.padStart(4, 0), box: [0, 0, 9, 9] }]);
            const [banner, picture] = [".live-banner", "img"].map((name) => element.querySelector(name));
            seen.push([banner.dataset.part ?? null, banner.textContent, picture?.src.slice(-4) ?? null]);
        }, 20);
    }""")
    tablet.clock.run_for(10_000)
    seen = tablet.evaluate("seen")
    pictured = [(int(part), int(picture)) for part, _, picture in seen if picture]
    assert len(pictured) > 0.7 * len(seen)
    assert all(part == picture for part, picture in pictured)
    assert 10 <= len({part for part, _, _ in seen}) <= 30
    assert {int(part) for part, word, _ in seen if word == "Reject"} >= set(range(9, 450, 40))


def test_a_blind_station_shows_with_its_warning(site, tablet):
    status = {"state": "blind", "warnings": ["the camera is unplugged"], "recipe": "a1", "origin": "live"}
    stations = [{"name": site.display.stations.links[0].name, "alive": True, "status": status}]
    news = json.dumps([{"type": "stations", "stations": stations}])
    tablet.route_web_socket("**/events", lambda socket: socket.on_message(lambda _: socket.send(news)))
    tablet.goto(site.url)
    expect(tablet.locator(".live-banner.halted")).to_have_text("Sees nothingThe camera is unplugged")
    expect(tablet.locator("#alarm")).to_contain_text("sees nothing")
