import csv

import pytest

from edge.archive import Archive
from edge.commands import Photo
from edge.messages import Defect
from tests.display.rig import running_display, verdict
from tests.display.test_archive import HOSTILE, PNG, feed

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def test_filter_page_correct_and_report(site, page):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    site.log_in(page)
    page.goto(f"{site.url}/#archive")
    expect(page.get_by_text("No verdicts yet")).to_be_visible()
    feed(site)
    site.display.archive.add_gap("top", "r1", 100, 129, "the journal was too short")
    tiles, button = page.locator(".archive-tile"), lambda name: page.get_by_role("button", name=name, exact=False)
    button("Refresh").click()
    expect(tiles.first).to_contain_text("2 Mar 2026, 13:09:00")
    button("Older").click()
    expect(tiles.first).to_contain_text("12:29:00")
    page.get_by_label("Outcome").select_option("Reject")
    expect(tiles).to_have_count(10)
    page.get_by_label("Time", exact=True).select_option("From … to …")
    page.locator("input[type=datetime-local]").first.fill("2026-03-02T12:30")
    button("Show").click()
    expect(tiles).to_have_count(4)
    page.reload()
    expect(page.locator("input[type=datetime-local]").first).to_have_value("2026-03-02T12:30")

    tiles.first.click()
    detail = page.get_by_role("dialog")
    expect(detail).to_contain_text("12.3 mm")
    expect(detail.locator("polygon.outline")).to_have_count(1)
    button("New label").click()
    page.get_by_label("New label").fill("resin")
    button("Save").click()
    expect(tiles.first).to_contain_text("Corrected to resin")
    button("Undo correction").click()
    expect(tiles.first).not_to_contain_text("Corrected")
    detail.get_by_role("button", name="resin").click()
    expect(detail).to_contain_text("Corrected to resin")
    assert site.display.archive.find("top", "r1", 90).correction == "resin"
    button("Close").click()

    button("Shift report").click()
    expect(page.locator(".notice.bad")).to_contain_text("30 verdicts missing")
    expect(page.locator(".archive-report")).to_contain_text("All of these verdicts are simulated")
    expect(page.locator(".figure")).to_contain_text(["Parts40", "Yield90.0%"])


def test_hostile_text_stays_text(site, phone):
    archive, texts = site.display.archive, (*HOSTILE, "W" * 300)
    for seq, text in enumerate(texts):
        defects = [Defect(label=text, confidence=1, box=(5, 5, 50, 50))]
        made = verdict(seq, "reject", label=text, reason=text, source=text, recipe=text, defects=defects)
        archive.add(HOSTILE[0], made)
        archive.add_photos(HOSTILE[0], made, [Photo(data=PNG, box=(0, 0, 640, 400))])
    archive.add_gap(HOSTILE[0], "r1", 5, None, HOSTILE[0])
    archive.correct(archive.find(HOSTILE[0], "r1", 0).id, HOSTILE[0])
    phone.goto(f"{site.url}/#archive")
    for seq, text in enumerate(texts):
        phone.get_by_label("Label").select_option(index=1 + sorted(texts).index(text))
        expect(phone.locator(".archive-tile")).to_contain_text([text])
        expect(phone.locator(".archive-tile")).to_have_count(1)
        phone.locator(".archive-tile").click()
        assert phone.locator(".archive-reason").text_content() == text
        assert phone.locator("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")
        assert phone.locator("img[src=x]").count() == 0
        phone.get_by_role("button", name="Close").click()
        with phone.expect_download() as download:
            phone.get_by_role("link", name="Export CSV").click()
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            assert [(row["seq"], row["label"].lstrip("'")) for row in csv.DictReader(file)] == [(str(seq), text)]
    phone.get_by_role("button", name="Shift report").click()
    expect(phone.locator(".notice.bad")).to_contain_text(HOSTILE[0])
    expect(phone.locator(".bars").first).to_contain_text(HOSTILE[0])
    assert phone.locator("img[src=x]").count() == 0 and phone.evaluate("window.hit") is None


def test_pruning_trouble_and_a_bad_address_are_told(tmp_path, tablet, monkeypatch):
    with Archive(tmp_path / "archive", 1_000_000) as small:
        for seq in range(3000):
            small.add("top", verdict(seq, source=f"{seq:0400}", origin="live"))
    monkeypatch.setattr(Archive, "trouble", "The disk is nearly full.")
    with running_display(tmp_path) as site:
        tablet.goto(f"{site.url}/#archive?show=report&when=hour")
        expect(tablet.locator("main .notice")).to_contain_text(["nearly full", "were removed to save disk space"])
        expect(tablet.locator("main .notice")).to_have_count(2)
        expect(tablet.locator(".archive-disk")).to_contain_text("of its 4.0 GB")
        tablet.goto(f"{site.url}/#archive?since=soon")
        expect(tablet.locator(".card.empty")).to_contain_text("'soon' cannot be used")
        tablet.get_by_role("button", name="Start again").click()
        expect(tablet.locator(".archive-tile")).to_have_count(40)
