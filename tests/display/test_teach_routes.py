import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest

from edge.commands import Photo
from edge.nodes.display.web.teach_collecting import Collection
from tests.display.rig import verdict


def png(shade):
    return cv2.imencode(".png", np.full((40, 60, 3), shade, np.uint8))[1].tobytes()


@pytest.fixture
def beans(site):
    assert site.log_in().post("/api/teach/create", {"product": "beans", "kind": "parts"}).status == 200
    return site


def upload(site, data, **query):
    return site.post(f"/api/teach/upload?{urlencode({'product': 'beans', 'name': 'a.png', **query})}", data).json


def test_an_upload_is_added_once_and_a_bad_file_is_named(beans):
    (picture,) = upload(beans, png(9), name="../../a.png")["pictures"]
    assert upload(beans, png(9))["duplicates"] == 1
    assert upload(beans, b"text", name="notes.txt")["left_out"][0].startswith("notes.txt: ")
    assert beans.get("/api/teach/pile?product=beans").json["total"] == 1
    crop = beans.get(f"/api/teach/picture?product=beans&picture={picture}&x=-5&y=0&width=25&height=30").body
    assert cv2.imdecode(np.frombuffer(crop, np.uint8), cv2.IMREAD_COLOR).shape == (30, 20, 3)


def test_one_name_passes_without_changing_the_others(beans):
    for shade, label in enumerate(("large", "small", "split")):
        upload(beans, png(shade), label=label)
    for label, passes in (("large", True), ("small", True), ("split", True), ("small", False)):
        beans.post("/api/teach/passing", {"product": "beans", "label": label, "passes": passes})
    (product,) = beans.get("/api/teach/state").json["products"]
    assert [each["name"] for each in product["classes"] if each["passes"]] == ["large", "split"]


def test_bad_requests_are_explained(beans):
    station = {"product": "beans", "station": beans.display.stations.links[0].name}
    for reply, cause in (
        (beans.get("/api/teach/pile?product=peas"), "no product"),
        (beans.get("/api/teach/pile?product=beans&offset=x"), "offset"),
        (beans.get("/api/teach/picture?product=beans&picture=../product.json"), "no such picture"),
        (beans.post("/api/teach/collect", {**station, "limit": 5}), "no station is heard"),
        (beans.post("/api/teach/collect", {**station, "limit": 10**6}), "limit"),
        (beans.post("/api/teach/live", {**station, "lesson": "../x"}), "has no recipe"),
    ):
        assert reply.status == 400
        assert cause in reply.json["error"]


class Camera:
    name, hear = "top", None

    @contextmanager
    def collecting(self, hear):
        self.hear = hear
        try:
            yield
        finally:
            self.hear = None


def collected(teaching, doubts, product="beans", **limits):
    """The progress at the end of a collection that is offered a part for each of `doubts`."""

    async def run():
        collection = Collection(teaching, camera := Camera(), product, **limits)
        await asyncio.sleep(0)
        for seq, doubt in enumerate(doubts):
            camera.hear(verdict(seq), [Photo(data=png(seq), box=(0, 0, 60, 40), doubt=doubt)])
        async with asyncio.timeout(60):
            while not collection.progress.ended:
                await asyncio.sleep(0.01)
        assert camera.hear is None
        return collection.progress

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
        return thread.submit(asyncio.run, run()).result()


def test_collecting_ends_at_its_limit(beans):
    progress = collected(beans.display.teaching, [None, "parts touch", None, None, None], limit=3)
    assert (progress.parts, progress.left_out, progress.ended) == (3, {"parts touch": 1}, "Done.")
    assert beans.display.teaching.product("beans").pile == 3


def test_forgotten_collecting_ends_by_itself(beans):
    assert "by itself" in collected(beans.display.teaching, [], limit=3, longest_s=0.05).ended


def test_collecting_ends_when_its_product_is_gone(beans):
    assert "no product" in collected(beans.display.teaching, [None], "peas", limit=3).ended
