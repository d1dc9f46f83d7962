"""A technician's whole way, in Chromium, against the installed `edge run` and `edge display`."""

import os
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import cv2
import pytest

from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig, load_config
from edge.nodes.display.login import set_password
from edge.nodes.display.teaching.intake import view_id
from tests.display.conftest import PHONE, TABLET
from tests.display.rig import PASSWORD, Site, wait_until

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE_S = 300  # the first run compiles the kernels, and training yields to everything else
SEEDS = """
[station]
name = "top"
source = "sim"
publish = "ipc://{folder}/bus"
workers = 1

[sim]
scene = "seeds"
seed_length_mm = 26
seeds_in_view = 25
touching_share = 0
speed_mm_s = 400
fps = 6
epoch_s = {epoch_s}
"""


@contextmanager
def edge(*arguments):
    with subprocess.Popen([Path(sys.executable).with_name("edge"), *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def edge_display(folder, endpoint):
    set_password(folder / "data", PASSWORD)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_up():
        assert process.poll() is None
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    with edge("display", endpoint, "--data", folder / "data", "--port", port) as process:
        wait_until(is_up, PATIENCE_S)
        yield Site((None, f"http://127.0.0.1:{port}"))


class Technician:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(1000 * PATIENCE_S)

    def tap(self, name, within=None):
        scope = within or self.page
        scope.get_by_role("button", name=name, exact=True).or_(scope.get_by_role("link", name=name, exact=True)).tap()

    def step(self, title):
        self.page.locator(".steps a b", has_text=title).tap()
        self.page.locator(".steps [aria-current=step] b", has_text=title).wait_for()

    def sees(self, text, state=None):
        """If it is a named `state`, it must fit both screens. EDGE_SCREENSHOTS is a folder for pictures of those."""
        self.page.get_by_text(text).first.wait_for()
        own = self.page.viewport_size
        for size in (PHONE, TABLET, own) if state else ():
            self.page.set_viewport_size(size)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            if folder := os.environ.get("EDGE_SCREENSHOTS"):
                self.page.wait_for_timeout(200)
                self.page.screenshot(path=f"{folder}/{state}-{size['width']}.png")

    def start(self, site, product, kind):
        self.page.goto(f"{site.url}/#teach")
        self.page.get_by_label("Product name").fill(product)
        self.page.locator(".choice b", has_text=kind).tap()
        self.sees("Start a new product", f"{kind}-start")
        self.tap("Start teaching")
        self.page.locator("input[type=password]").fill(PASSWORD)
        self.tap("Log in", self.page.get_by_role("dialog"))
        self.sees("The pile is empty")

    def call(self, name, within):
        """By its button, or else by typing it."""
        if within.get_by_role("button", name=name, exact=True).count():
            return self.tap(name, within)
        self.tap("+ New name", within)
        self.page.get_by_label("What is it called?").fill(name)
        return self.tap("Use this name")


def verdicts(site):
    """The archive's newest, each with its entry's id."""
    entries = site.get("/api/archive/verdicts?limit=200").json["entries"]
    return [SimpleNamespace(**entry["verdict"], id=entry["id"], pictured=entry["photo_boxes"]) for entry in entries]


def truth(sim, verdict):
    line, place = SimulatedLine(sim), verdict.place
    along_mm = line.travel_mm(place["at_s"] - sim.epoch_s) - (place["lead_mm"] + place["trail_mm"]) / 2

    def away_mm(part):
        across_mm = (sum(part.across_mm) - sum(place["across_mm"])) / 2
        return abs((part.lead_mm + part.trail_mm) / 2 - along_mm) + abs(across_mm)

    return min(line.parts(along_mm - 40, along_mm + 40), key=away_mm).label


def name_the_groups(user, kinds):
    """Each after what most of it is, having tapped out the rest."""
    left = len(kinds)
    while left:
        group = user.page.locator(".group").first
        group.wait_for()
        while group.locator(".more").count():
            group.locator(".more").tap()
        sources = group.locator("img").evaluate_all("images => images.map((image) => image.src)")
        shown = [kinds[parse_qs(urlsplit(source).query)["picture"][0]] for source in sources]
        name, number = Counter(shown).most_common(1)[0]
        for at in (at for at, kind in enumerate(shown) if kind != name):
            group.locator(".tile").nth(at).tap()
        card = group.element_handle()
        user.call(name, group)
        left -= number
        card.wait_for_element_state("hidden")
        user.page.wait_for_function(
            "all => [...document.querySelectorAll('.group h2')].reduce((n, h) => n + parseInt(h.innerText), 0) == all",
            arg=left,
        )


def test_from_an_empty_station_to_a_correction_and_back(tablet, phone, tmp_path):
    (config := tmp_path / "edge.toml").write_text(SEEDS.format(folder=tmp_path, epoch_s=time.monotonic()))
    sim, examples = load_config(config).sim, tmp_path / "data" / "teach" / "Seeds" / "examples"
    with edge("run", config), edge_display(tmp_path, f"ipc://{tmp_path}/bus") as site:
        user, second = Technician(tablet), Technician(phone)
        wait_until(lambda: verdicts(site), PATIENCE_S)
        user.start(site, "Seeds", "Parts")
        tablet.get_by_label("Stop after").select_option("100")
        user.tap("Start collecting")
        site.log_in(phone)
        phone.goto(tablet.url)
        heard = {}

        def listen():
            time.sleep(0.2)
            heard.update({view_id(verdict, 0): verdict for verdict in verdicts(site)})
            return heard.keys()

        wait_until(lambda: listen() and phone.get_by_text("collected. Done.").count(), PATIENCE_S)
        phone.goto("about:blank")
        user.sees("In the pile: 100", "collected")
        pile = [item["id"] for item in site.get("/api/teach/pile?product=Seeds&limit=500").json["items"]]
        wait_until(lambda: listen() >= set(pile))
        kinds = {picture: truth(sim, heard[picture]) for picture in pile}

        user.tap("Next: group the pile")
        user.sees("Tap any picture that does not belong", "groups")
        name_the_groups(user, kinds)
        user.tap("Next: review")
        user.sees("Which names pass?", "review")
        assert Counter(file.parent.name for file in examples.glob("*/*")) == Counter(kinds.values())
        user.tap("Next: train")
        user.tap("Start training")
        user.tap("Cancel")
        user.sees("Training was cancelled")
        user.tap("Start training")
        user.sees("Training Seeds", "training")
        user.sees("Recipe Seeds-1", "trained")
        user.sees(f"Tried on {list(kinds.values()).count('good')} of your examples")
        user.tap("Next: go live")
        user.tap("Put it live")
        user.sees("Seeds-1 is live", "live")

        def judged():
            return [each for each in verdicts(site) if each.outcome in ("pass", "reject")]

        wait_until(lambda: len(judged()) >= 40, PATIENCE_S)
        first = judged()
        assert {each.outcome for each in first} == {"pass", "reject"}
        assert sum((each.outcome == "pass") == (truth(sim, each) == "good") for each in first) >= 0.85 * len(first)

        tablet.goto("about:blank")
        phone.goto(f"{site.url}/#live")
        before = set(examples.glob("good/*"))
        phone.locator(".live-reject:has(img)").first.tap()
        second.tap("good", phone.get_by_role("dialog"))
        second.sees("Corrected to good")
        assert len(set(examples.glob("good/*")) - before) == 1
        second.tap("Close")

        second.tap("Teach")
        second.tap("Open")
        second.step("Review")
        second.tap("unripe: pass")
        expect(phone.get_by_label("unripe: pass")).to_have_attribute("aria-pressed", "true", timeout=60_000)
        second.tap("Next: train")
        second.tap("Train again")
        second.sees("Recipe Seeds-2")
        second.tap("Next: go live")
        second.tap("Check it first")
        second.sees("would get another verdict")
        phone.reload()
        second.sees(re.compile(r"Now\s*Pass\s*unripe"), "trial")
        phone.locator(".change img").first.scroll_into_view_if_needed()
        phone.wait_for_function("() => document.querySelector('.change img').naturalWidth")
        second.tap("Put it live")
        wait_until(lambda: any(each.label == "unripe" and each.outcome == "pass" for each in judged()), PATIENCE_S)
        second.tap("Go back to Seeds-1")
        second.sees("Go back to Seeds-2", "back")
        wait_until(lambda: verdicts(site)[0].recipe == first[0].recipe, PATIENCE_S)


def drag(page, start, end, by_finger):
    if not by_finger:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        return page.mouse.up()
    screen = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})
    return screen.detach()


def test_boards_are_uploaded_and_boxed(page, tmp_path):
    belt, folder = SimulatedBelt(SimConfig(width_px=416, height_px=312, seed=3)), tmp_path / "photos"
    (folder / "monday").mkdir(parents=True)
    for number in range(12):
        cv2.imwrite(str(folder / "monday" / f"{number}.jpg"), belt.board(number).picture.read())
    (folder / "<b>torn.jpg").write_bytes(b"no picture")
    (folder / ".DS_Store").write_bytes(b"clutter")
    with edge_display(tmp_path, f"ipc://{tmp_path}/bus") as site:
        user = Technician(page)
        user.start(site, "Oak <i>planks", "Boards")
        page.locator("input[webkitdirectory]").set_input_files(folder)
        user.sees("12 added.", "uploaded")
        expect(page.locator(".faults li")).to_have_text([re.compile("photos/<b>torn.jpg: ")])

        user.step("Name")
        page.locator(".tiles.boards .tile").first.tap()
        editor, sheet = page.get_by_role("dialog"), page.locator(".sheet")

        def at(x, y):
            shown = sheet.bounding_box()
            return shown["x"] + x * shown["width"] / 416, shown["y"] + y * shown["height"] / 312

        drag(page, at(200, 180), at(100, 120), page.viewport_size == PHONE)
        expect(editor.get_by_role("button", name="Save boxes")).to_be_disabled()
        user.call("knot", editor)
        drag(page, at(300, 100), at(380, 200), page.viewport_size == PHONE)
        user.sees("This is:", "editor")
        user.tap("knot", editor)
        page.touchscreen.tap(*at(340, 150))
        user.tap("Delete box")
        user.tap("Save boxes")
        expect(page.locator(".tiles.boards .tile")).to_have_count(11, timeout=60_000)
        page.locator(".tiles.boards .tile").first.tap()
        user.tap("This board is clear")
        user.sees("Saved as clear.")

        user.step("Review")
        page.locator(".class-name", has_text="knot").tap()
        page.locator(".tile polygon").first.wait_for()
        user.sees("Examples of knot", "boxed")
        boards = site.get("/api/teach/examples?product=Oak+%3Ci%3Eplanks").json["items"]
        ((mark,), ()) = sorted((board["marks"] for board in boards), key=len, reverse=True)
        assert mark["label"] == "knot"
        assert mark["box"] == pytest.approx([100, 120, 100, 60], abs=2)

        if page.viewport_size == TABLET:  # grouping takes seconds, and `sees` tries both sizes
            user.step("Name")
            user.tap("Group the pile")
            user.sees("Tap any picture that does not belong", "spots")
            user.call("stain", page.locator(".group", has_text="like spots").first)
            user.sees("named stain.")
            assert any('"stain"' in file.read_text() for file in (tmp_path / "data" / "teach").glob("*/*/*.json"))
