"""Every view against a plain count over the same verdicts."""

import random
from collections import Counter

import pytest

from edge.archive import Archive, Filter
from edge.messages import Defect
from tests.archive.made import at, everything, photos, verdict


@pytest.fixture(scope="module", params=[1_000_000_000, 1_000_000], ids=["whole", "pruned"])
def filled(request, tmp_path_factory):
    """Two stations over two days. One's clock steps back, and for a while is before 1970."""
    draw, told = random.Random(1), []
    with Archive(tmp_path_factory.mktemp("archive"), request.param) as archive:
        for number in range(9000):
            station, seq = "ab"[number % 2], number // 2
            at_s = number * 19.3 if number < 7000 else 135_000 + number * 0.21
            if station == "b" and number > 3000:
                at_s -= 1.8e9 if 6000 < number < 6100 else 40_000
            made = verdict(
                seq,
                draw.choice(["pass", "pass", "reject", "unsure"]),
                label=draw.choices(["good", "chip", "stone", None], [80, 15, 1, 4])[0],
                time=at(at_s),
                recipe=f"r{number // 4000}",
                latency_ms=float(draw.randrange(99)),
                score=draw.random(),
                defects=[Defect(label=draw.choice("xy"), confidence=1, box=(0, 0, 1, 1))] * draw.choice([0, 0, 0, 2]),
            )
            archive.add(station, made)
            told.append((station, made))
            if number % 7 == 0:
                archive.add_photos(station, made, photos(number, 400))
            if number % 301 == 0:
                archive.correct(archive.find(station, "r1", seq).id, "stone")
        stored = everything(archive)
        assert all((entry.station, entry.verdict) == told[entry.id - 1] for entry in stored)
        assert len(stored) + archive.summary().pruned.verdicts == len(told)
        assert (len(stored) < len(told)) == (request.param == 1_000_000)
        yield archive, stored


def filters():
    draw = random.Random(2)
    yield from (Filter(), Filter(label="none such"), Filter(since=at(9), until=at(3)), Filter(since=at(1e7)))
    yield Filter(since=at(-1.81e9), until=at(-1.7998e9))
    for _ in range(80):
        since_s = draw.choice([draw.uniform(-100, 137_000), draw.uniform(136_000, 137_000), 3600 * draw.randrange(38)])
        yield Filter(
            station=draw.choice([None, "a", "b"]),
            since=draw.choice([None, at(since_s), at(since_s)]),
            until=draw.choice([None, *[at(since_s + 10 ** draw.uniform(1, 5.3))] * 3]),
            label=draw.choice([None, None, "chip", "stone"]),
            outcome=draw.choice([None, None, "reject"]),
            with_photo=draw.random() < 0.25,
            corrected=draw.random() < 0.15,
        )


def matching(stored, wanted):
    return [
        entry
        for entry in stored
        if wanted.station in (None, entry.station)
        and wanted.label in (None, entry.verdict.label)
        and wanted.outcome in (None, entry.verdict.outcome)
        and (not wanted.since or entry.verdict.time >= wanted.since)
        and (not wanted.until or entry.verdict.time < wanted.until)
        and (entry.photo_boxes or not wanted.with_photo)
        and (entry.correction or not wanted.corrected)
    ]


def test_pages_hold_each_match_once_in_the_order_of_storing(filled):
    archive, stored = filled
    for wanted in filters():
        assert everything(archive, wanted, 333) == matching(stored, wanted), wanted


def test_summaries_are_exact(filled):
    archive, stored = filled
    for number, wanted in enumerate(filters()):
        most = [1, 7, 60][number % 3]
        summary, verdicts = archive.summary(wanted, most), [entry.verdict for entry in matching(stored, wanted)]
        assert summary.total == len(verdicts) == sum(use.count for use in summary.recipes), wanted
        assert Counter(summary.outcomes) == Counter(each.outcome for each in verdicts)
        assert summary.labels == Counter(each.label for each in verdicts if each.label)
        assert summary.defects == Counter(defect.label for each in verdicts for defect in each.defects)
        assert len(summary.buckets) <= most
        assert sum(bucket.total for bucket in summary.buckets) == len(verdicts)
        for bucket in summary.buckets:
            inside = [each for each in verdicts if bucket.start <= each.time < bucket.end]
            assert Counter(bucket.outcomes) == Counter(each.outcome for each in inside), wanted
            if inside:
                assert bucket.mean_latency_ms == pytest.approx(sum(each.latency_ms for each in inside) / len(inside))
                assert bucket.max_latency_ms >= max(each.latency_ms for each in inside)


def test_scores_are_the_latest_of_those_recipes(filled):
    archive, stored = filled
    ours = [entry for entry in stored if entry.station == "b" and entry.verdict.recipe == "r1"][:300]
    expected = [(entry.id, entry.verdict.score, entry.verdict.outcome, bool(entry.photo_boxes)) for entry in ours]
    assert archive.scores("b", ["r1", "unknown"], 300) == expected != []


def test_every_correction_stays_with_its_photo_and_can_be_found(filled):
    archive, _ = filled
    corrected = everything(archive, Filter(corrected=True))
    assert [entry.id - 1 for entry in reversed(corrected)] == list(range(0, 9000, 301))
    for entry in corrected:
        assert archive.find(entry.station, "r1", entry.verdict.seq) == entry
        assert archive.photos(entry.id) == photos(entry.id - 1, 400)


def test_the_csv_has_a_line_for_each_match(filled):
    archive, stored = filled
    seqs = [int(line.split(",")[-6]) for line in list(archive.csv_rows(Filter(station="a")))[1:]]
    assert seqs == [entry.verdict.seq for entry in reversed(stored) if entry.station == "a"]
