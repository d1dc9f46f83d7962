import csv
import http.client
import io
import itertools
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit

import cv2
import numpy as np
import pytest

from edge.archive import Filter
from edge.commands import Photo
from edge.decoding import encode
from edge.errors import EdgeError
from edge.messages import Defect
from edge.nodes.display.web import archive_export
from tests.display.rig import verdict, wait_until

START = datetime(2026, 3, 2, 6, tzinfo=UTC)
HOSTILE = ("<img src=x onerror=window.hit=1>", "=cmd()", "../x", 'a "quoted",\r\nline')
PNG = encode(np.random.default_rng(0).integers(90, 130, (400, 640, 3), np.uint8), "png")
KNOT = Defect(label="knot", confidence=0.9, box=(200, 100, 80, 60), length_mm=12.34, area_mm2=56.7)


def feed(site, count=100, **fields):
    """One a minute, and every tenth is a reject with a picture."""
    for seq in range(count):
        bad = {"outcome": "reject", "label": "knot", "reason": "a knot", "defects": [KNOT]}
        made = verdict(
            seq, **{"time": START + timedelta(minutes=seq), "label": "clear"} | ({} if seq % 10 else bad) | fields
        )
        site.display.archive.add(made.station, made)
        if made.outcome == "reject":
            site.display.archive.add_photos(made.station, made, [Photo(data=PNG, box=(0, 0, 640, 400))])


def ask(site, path, **query):
    return site.get(f"/api/archive/{path}?{urlencode(query)}")


def seqs(site, **query):
    return [entry["verdict"]["seq"] for entry in ask(site, "verdicts", **query).json["entries"]]


def test_filters_and_pages(site):
    feed(site)
    feed(site, 3, station="side", run="r2")
    assert seqs(site, station="side") == [2, 1, 0]
    assert seqs(site, station="top", outcome="reject", since="2026-03-02T07:10+01:00", until="2026-03-02T06:40Z") == [
        30,
        20,
        10,
    ]
    assert seqs(site, label="knot", station="top", with_photo="true", limit=2) == [90, 80]
    assert seqs(site, label="' OR 1=1 --") == seqs(site, corrected="true") == []
    older = ask(site, "verdicts", station="top", limit=60).json["next"]
    assert seqs(site, station="top", before=older, limit=200) == list(range(39, -1, -1))
    overview = ask(site, "overview").json
    assert (overview["stations"], overview["labels"]) == (["side", "top"], ["clear", "knot"])
    assert 11 * len(PNG) < overview["used_bytes"] < overview["budget_bytes"]


def test_bad_values_are_named(site):
    for path, cause in [
        ("verdicts?since=yesterday", "since: 'yesterday'"),
        ("verdicts?since=2026-03-02T06:00", "with its zone"),
        ("report?until=9999-12-31T23:59-23:00", "until:"),
        ("report?since=2026-03-02T06:00Z&until=2026-03-01T06:00Z", "not after since"),
        ("report?outcome=pass", "every verdict"),
        ("verdicts.csv?outcome=bad", "pass, reject, unsure, error"),
        ("verdicts.csv?lable=knot", "'lable' is unknown"),
        ("verdicts?label=a&label=b", "twice"),
        ("verdicts?limit=0", "from 1 to 200"),
        ("verdicts?before=" + "9" * 5000, "whole number"),
        ("verdicts?corrected=maybe", "true or false"),
        ("verdicts/-1", "whole number"),
        ("verdicts/7", "not in the archive"),
        ("verdicts/7/thumbnails/0", "not in the archive"),
        ("recipe?id=../login", "no copy"),
    ]:
        reply = site.get(f"/api/archive/{path}")
        assert reply.status == 400 and cause in reply.json["error"], path
    assert site.get("/api/archive/verdicts?label=%ff%00").json["entries"] == []


def test_thumbnails_are_small_and_may_be_kept(site):
    feed(site, 1)
    small, whole = ask(site, "verdicts/1/thumbnails/0", part="r1-0"), ask(site, "verdicts/1/photos/0")
    assert cv2.imdecode(np.frombuffer(small.body, np.uint8), cv2.IMREAD_COLOR).shape == (200, 320, 3)
    assert len(small.body) < len(PNG) / 20 and "immutable" in small.headers["Cache-Control"]
    assert (whole.body, whole.headers["Content-Type"], whole.headers["Cache-Control"]) == (PNG, "image/png", "no-cache")


def test_text_stays_text_in_csv_and_headers(site):
    for seq, text in enumerate(HOSTILE):
        site.display.archive.add("top", verdict(seq, "reject", label=text, reason=text, source=text))
    rows = list(csv.DictReader(io.StringIO(ask(site, "verdicts.csv").body.decode("utf-8-sig"), newline="")))
    for column in ("label", "reason", "source"):
        assert [row[column] for row in rows] == [HOSTILE[0], "'=cmd()", *HOSTILE[2:]]
    assert ask(site, "verdicts.csv", label="../x").body.count(b"\n") == 2
    site.display.recipes._keep(HOSTILE[3], b"recipe")
    reply = ask(site, "recipe", id=HOSTILE[3])
    assert reply.body == b"recipe"
    assert reply.headers["Content-Disposition"] == 'attachment; filename="a-quoted-line.recipe"'


def begin_export(site):
    connection = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=30)
    connection.request("GET", "/api/archive/verdicts.csv", headers={"Connection": "close"})
    return connection.getresponse()


def test_stalled_exports_hold_little_and_are_ended(site, monkeypatch):
    made = itertools.count()
    monkeypatch.setattr(site.display.archive, "csv_rows", lambda _: ("x" * 9999 + "\n" for _ in made))
    stalled = [begin_export(site) for _ in range(archive_export.MOST_AT_ONCE)]
    assert ask(site, "verdicts.csv").status == 429
    assert ask(site, "verdicts").status == 200
    for reply in stalled:
        reply.close()
    monkeypatch.setattr(archive_export, "STALLED_S", 0.2)
    reply = wait_until(lambda: (each := begin_export(site)).status == 200 and each)
    wait_until(lambda: all(places._value == archive_export.MOST_AT_ONCE for places in archive_export._places.values()))
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        reply.read()
    assert next(made) * 10_000 < 100e6  # what the sockets hold, of an endless export


def test_an_export_that_fails_does_not_look_whole(site, monkeypatch):
    def rows(_):
        yield "x" * 100_000
        raise EdgeError("the archive cannot be read")

    monkeypatch.setattr(site.display.archive, "csv_rows", rows)
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        begin_export(site).read()


def test_report_tells_gaps_origins_and_corrections_of_its_period(site):
    archive = site.display.archive
    feed(site, origin="live")
    archive.add_gap("top", "r1", 100, 129, "the journal was too short")
    archive.add("top", verdict(130, time=START + timedelta(hours=3), origin="live"))
    archive.add("top", verdict(0, time=START + timedelta(hours=4), origin="replay", run="r2"))
    archive.add("side", verdict(0, time=START, origin="simulated", station="side", run="r3"))
    archive.correct(archive.find("top", "r1", 10).id, "clear")
    early = ask(site, "report", station="top", until="2026-03-02T07:00Z").json
    assert (early["summary"]["total"], early["summary"]["defects"]) == (60, {"knot": 6})
    assert (early["origins"], early["gaps"], early["corrections"]) == (["live"], [], [["reject", "knot", "clear", 1]])
    late = ask(site, "report", since="2026-03-02T07:00Z").json
    assert (late["origins"], late["missing"], late["corrected"]) == (["live", "replay"], 30, 0)
    assert ask(site, "report").json["origins"] == ["live", "replay", "simulated"]


def test_a_live_part_is_corrected_with_the_picture_that_only_the_station_has(line, monkeypatch):
    archive = line.display.archive
    monkeypatch.setattr(archive, "wants_photos", lambda *_: False)
    seq = line.display.stations.links[0].status.next_seq + 4
    part = {"station": "top", "run": line.display.stations.links[0].status.run, "seq": seq}
    entry = wait_until(lambda: archive.find(*part.values()))
    assert not entry.photo_boxes
    assert line.post("/api/archive/correct", {**part, "label": "clear"}).status == 401
    assert line.log_in().post("/api/archive/correct", {**part, "label": "clear"}).json["correction"] == "clear"
    assert [each.id for each in archive.entries(Filter(corrected=True, with_photo=True))[0]] == [entry.id]
    assert ask(line, "labels", recipe=entry.verdict.recipe).json[0] == "clear"
    assert ask(line, f"verdicts/{entry.id}").json["recipe"]["name"] == "softwood"
    assert line.post("/api/archive/correct", {"id": entry.id, "label": None}).json["correction"] is None
    assert line.post("/api/archive/correct", {"id": 10**9, "label": "clear"}).status == 400
