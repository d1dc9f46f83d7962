"""Filling products and the archive, for the tests of teaching."""

import time
from datetime import UTC, datetime

from edge.commands import Photo
from edge.decoding import encode
from edge.messages import BusVerdict
from tests.parts import part


def png(kind, seed):
    return encode(part(kind, seed), "png")


def fill(teaching, product, labels, count=6):
    """`labels` gives each kind of part its name."""
    teaching.create(product, "parts")
    for kind, label in labels.items():
        for seed in range(count):
            teaching.add_upload(product, "a.png", png(kind, seed), label)


def finished(teaching, state="done"):
    deadline = time.monotonic() + 300
    while (job := teaching.job()).state == "running" and time.monotonic() < deadline:
        time.sleep(0.02)
    assert job.state == state, job
    return job


def counts(teaching, product):
    return {each.name: each.count for each in teaching.product(product).classes}


def verdict(seq, **fields):
    usual = {"source": "sim", "outcome": "pass", "label": "good", "station": "line", "run": "r", "recipe": "old"}
    return BusVerdict(**usual | fields, seq=seq, part=seq, time=datetime.now(UTC), latency_ms=1, origin="live")


def photo(bgr, box=None, doubt=None):
    return Photo(data=encode(bgr, "jpeg"), box=box or (0, 0, *bgr.shape[1::-1]), doubt=doubt)


def archived(archive, seq, photos, **fields):
    archive.add("line", judged := verdict(seq, **fields))
    if photos:
        archive.add_photos("line", judged, photos)
    return archive.find("line", "r", seq).id
