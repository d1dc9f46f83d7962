import os

import cv2
import numpy as np
import pytest

from edge.config import SimConfig, StationConfig
from edge.inspection.recipe import read_recipe
from edge.nodes.display.aiming import clipping, sharpness
from edge.nodes.display.thresholds import outlook
from tests.display.rig import running_display, running_station, wait_until
from tests.plant import free_port

SEEDS = SimConfig(scene="seeds", width_px=416, height_px=312, seeds_in_view=4, fps=5, speed_mm_s=40)


def shot(page, name):
    if folder := os.environ.get("EDGE_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/setup-{name}-{page.viewport_size['width']}.png", full_page=True)


def drag_a_quarter_in(page):
    """The region's top left corner: by touch on the phone, and by mouse on the tablet."""
    page.get_by_label("Move the top left corner").hover()
    stage = page.locator(".stage").bounding_box()
    start, end = ({"x": stage["x"] + stage["width"] * at, "y": stage["y"] + stage["height"] * at} for at in (0, 0.25))
    if page.viewport_size["width"] > 720:
        page.mouse.down()
        page.mouse.move(**end, steps=3)
        page.mouse.up()
        return
    screen = page.context.new_cdp_session(page)
    for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_sharpness_falls_with_blur_but_not_with_the_light():
    rng = np.random.default_rng(0)
    target = cv2.resize(rng.choice([60, 200], (14, 14, 1)).repeat(3, 2).astype(np.uint8), (224, 224), interpolation=0)
    blurred = [sharpness(cv2.GaussianBlur(target, (0, 0), px)) for px in (0.3, 0.7, 1.5, 3, 6)]
    assert blurred == sorted(set(blurred), reverse=True)
    assert sharpness(target // 2) == pytest.approx(sharpness(target), rel=0.01)
    assert clipping(np.array([[[0, 0, 255], [0, 0, 0], [0, 0, 99], [2, 3, 4]]], np.uint8)) == (0.5, 0.25)


@pytest.mark.parametrize(("graded", "movable"), [(False, [1, 2]), (True, [1])])
def test_only_parts_that_a_threshold_decides_are_counted(recipe_path, graded, movable):
    recipe = read_recipe(recipe_path)
    recent = [(1, 0.1, "pass", False), (2, 0.9, "reject", True), (3, 0.6, "unsure", True), (4, 1.0, "error", False)]
    seen = outlook(recipe, recent, graded)
    assert ([part.id for part in seen.parts], seen.unsure_scores, seen.looked_at) == (movable, [0.6], 3)
    (now,) = (stop for stop in seen.stops if stop.threshold == recipe.model.threshold)
    assert now.escapes == np.mean(recipe.tradeoff.bad <= now.threshold)


def test_bad_requests_change_nothing(line):
    (link,) = line.log_in().display.stations.links
    usual = {"station": "top", "recipe": link.status.recipe}
    for path, body, cause in [
        ("threshold", {**usual, "threshold": 1}, "all parts or none"),
        ("threshold", {**usual, "recipe": "old", "threshold": 0.3}, "has just changed"),
        ("back", usual, "no earlier recipe"),
        ("region", {"station": "top", "region": [0, 0, 99, 99]}, "whole frames"),
    ]:
        assert cause in line.post(f"/api/setup/{path}", body).json["error"]
    assert line.get("/api/setup/frame?station=top&x=nan").status == 400
    assert line.get("/api/setup/frame?station=top&x=1&y=0").json["detail"]["box"] == [192, 0, 224, 224]
    assert link.status.recipe == usual["recipe"]


def test_the_threshold_is_previewed_applied_and_taken_back(line, page):
    (link,) = line.display.stations.links
    first = link.status.recipe

    def seen():
        return line.get("/api/setup/threshold?station=top").json["outlook"]

    wait_until(lambda: sum(has_photo and 0.5 < score < 0.999 for _, score, has_photo in seen()["parts"]) > 1, 120)
    line.log_in(page)
    page.goto(f"{line.url}/#setup")
    page.get_by_label("Reject threshold").press("End")
    page.wait_for_function("() => document.querySelector('.flipped img')?.naturalWidth")
    assert "would now pass" in page.inner_text(".flips")
    page.locator(".veil").wait_for(state="hidden")
    shot(page, "threshold")
    before = seen()
    page.get_by_role("button", name="Use this threshold").click()
    wait_until(lambda: link.status.recipe != first)
    after = seen()
    assert after["threshold"] == 0.9999
    assert before["parts"][-1] in after["parts"]
    page.get_by_role("button", name="Go back").click()
    wait_until(lambda: link.status.recipe == first)


def test_the_region_is_dragged_and_an_old_picture_is_veiled(tmp_path, page):
    station = running_station(sim=SEEDS, fps=5)
    endpoint = station.__enter__()
    with running_display(tmp_path, endpoint) as site:
        try:
            (link,) = site.log_in(page).display.stations.links
            wait_until(lambda: link.status and link.status.next_seq, 300)
            page.goto(f"{site.url}/#setup")
            page.locator(".veil").wait_for(state="hidden")
            page.get_by_role("link", name="Teach it").wait_for()
            page.get_by_role("button", name="Change region").click()
            drag_a_quarter_in(page)
            shot(page, "region")
            page.get_by_role("button", name="Apply").click()
            assert wait_until(lambda: link.status.region) == pytest.approx((104, 78, 312, 234), abs=4)
            page.get_by_role("button", name="Change region").click()
            page.get_by_role("button", name="Reset").click()
            wait_until(lambda: link.status.region is None)
        finally:
            station.__exit__(None, None, None)
        page.get_by_text("Not live").wait_for()
        page.get_by_text("cannot be reached").wait_for()
        shot(page, "dead")


def test_a_station_of_spectra_is_asked_for_no_picture(tmp_path, tablet):
    asked, settings = [], StationConfig(source=f"tcp://127.0.0.1:{free_port()}")
    tablet.on("request", lambda request: asked.append(request.url))
    with running_station(station=settings) as endpoint, running_display(tmp_path, endpoint) as site:
        tablet.goto(f"{site.url}/#setup")
        tablet.get_by_text("measures spectra").wait_for()
        tablet.get_by_text("edge train").wait_for()
        shot(tablet, "spectra")
    assert not [url for url in asked if "/frame" in url]
