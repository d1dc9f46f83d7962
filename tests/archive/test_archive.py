import csv
import io
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge.archive import Archive, Filter, rows
from edge.errors import EdgeError
from edge.messages import BusVerdict
from tests.archive.made import at, everything, folder_bytes, full_verdict, gap_seqs, photos, verdict


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "a ?#%", commit_s=1000) as archive:
        yield archive


def test_a_verdict_comes_back_whole(archive):
    assert {*rows.REST, "time", "run", "seq", "latency_ms", "score", "defects"} == set(BusVerdict.__struct_fields__)
    told = [full_verdict(0), full_verdict(1), verdict(2, "reject", label="knöt"), verdict(3, "error", label=None)]
    for each in told:
        archive.add("line (2)", each)
    assert [entry.verdict for entry in reversed(everything(archive))] == told
    assert (archive.stations(), archive.labels()) == (["line (2)"], ["knöt"])


def test_odd_values_hold_up_nothing(archive):
    archive.add("line", verdict(0, score=math.nan, latency_ms=math.nan))
    archive.add("line", verdict(1, trigger=2**70))
    archive.add("line", verdict(2, confidence="high"))
    archive.add("line", verdict(3))
    assert math.isnan(archive.find("line", "r1", 0).verdict.score)
    assert (archive.summary().total, gap_seqs(archive), archive.trouble) == (2, [(1, 1), (2, 2)], None)
    assert archive.entry(2**70) is archive.find("line", "r1", 2**70) is None
    assert archive.entries(Filter(label="' OR 1 --")) == ([], None)


def test_position_is_only_what_is_committed_and_twice_is_harmless(archive):
    for seq in (0, 1, 1, 0):
        archive.add("line", verdict(seq))
    assert archive.position("line") is None
    archive.flush()
    archive.add("line", verdict(1))
    archive.add_gap("line", "r1", 0, 4, "gone")
    archive.add_gap("line", "r1", 0, 4, "gone")
    assert archive.position("line") == ("r1", 2)
    assert (archive.summary().total, gap_seqs(archive), archive.position("line")) == (2, [(2, 4)], ("r1", 5))


def test_a_summary_counts_what_waits_and_writes_nothing(archive):
    before = folder_bytes(archive.folder)
    for seq in range(3):
        archive.add("line", verdict(seq))
        assert archive.summary().total == seq + 1
    assert archive.entries(fresh=False) == ([], None)
    assert (archive.position("line"), folder_bytes(archive.folder)) == (None, before)
    assert len(everything(archive)) == archive.summary().total == 3


def test_a_skipped_seq_is_a_gap_until_it_comes(archive):
    for seq in (0, 6, 3, 3, 1):
        archive.add("line", verdict(seq))
    assert (gap_seqs(archive), archive.summary().total) == ([(2, 2), (4, 5)], 4)
    assert len(archive.gaps(Filter(since=at(2), until=at(3)))) == 2
    assert archive.gaps(Filter(since=at(7))) == archive.gaps(Filter(station="other")) == []


def test_the_rest_of_a_run_is_a_gap_once_and_only_if_it_did_not_end(archive):
    archive.add("line", verdict(0))
    archive.end_run("line", "r1")
    archive.add_gap("line", "r1", 1, None, "restarted")
    archive.add("line", verdict(0, run="r2", time=at(10)))
    for _ in range(2):
        archive.add_gap("line", "r2", 1, None, "restarted")
    archive.add("line", verdict(0, run="r3", time=at(99)))
    assert [(gap.run, gap.last_seq, gap.since, gap.until) for gap in archive.gaps()] == [("r2", None, at(10), at(99))]
    assert (archive.position("line"), archive.has_ended("line")) == (("r3", 1), False)


def test_photos_may_come_before_their_verdict(archive):
    archive.add_photos("line", verdict(0), photos(0))
    archive.flush()
    archive.add("line", verdict(0))
    assert archive.photos(1) == photos(0)
    assert archive.entry(1).photo_boxes == [(0, 0, 9, 9)]


def test_a_correction_can_be_changed_and_taken_back(archive):
    archive.add("line", verdict(0))
    entry = archive.find("line", "r1", 0).id
    for label in ("chip", "stone", None):
        archive.correct(entry, label)
        assert archive.entry(entry).correction == label
    with pytest.raises(EdgeError, match="not in the archive"):
        archive.correct(99, "chip")


def test_photos_keep_to_a_write_rate_and_sample_the_passes(tmp_path):
    now_s, kept = 0.0, {"pass": 0, "reject": 0}
    with Archive(tmp_path, clock=lambda: now_s) as archive:
        assert [archive.wants_photos("line", verdict(0, each)) for each in ("pass", "pass", "unsure")] == [1, 0, 1]
        for seq in range(3000):
            now_s, made = seq / 3, verdict(seq, "reject" if seq % 3 else "pass")
            archive.add("line", made)
            if archive.wants_photos("line", made):
                archive.add_photos("line", made, photos(seq, 200_000))
                kept[made.outcome] += 1
                if sum(kept.values()) % 50 == 0:
                    archive.flush()
    assert sum(kept.values()) * 200_000 == pytest.approx(50e6 + 1000 * 20e3, rel=0.02)
    assert 10 <= kept["pass"] <= 30


def test_the_budget_takes_photos_of_passes_then_old_photos_then_old_verdicts(tmp_path):
    def feed(seqs, outcome=None):
        for seq in seqs:
            archive.add("line", verdict(seq, outcome or "pass"))
            if outcome:
                archive.add_photos("line", verdict(seq, outcome), photos(seq, 20_000))
            if seq % (5 if outcome else 1000) == 0:
                archive.flush()
                assert folder_bytes(tmp_path) <= 2_000_000
        return archive.summary(Filter(with_photo=True)).outcomes, archive.summary().pruned

    with Archive(tmp_path, 2_000_000) as archive:
        feed(range(20), "reject")
        kept, pruned = feed(range(20, 120), "pass")
        assert (kept["reject"], pruned.verdicts, pruned.photos) == (20, 0, 100 - kept["pass"])
        kept, pruned = feed(range(120, 220), "reject")
        assert (kept["pass"], pruned.verdicts, archive.photos(1)) == (0, 0, [])
        kept, pruned = feed(range(220, 30_000))
        assert kept["reject"] == 0 < pruned.verdicts == 30_000 - archive.summary().total
        assert pruned.verdicts_until == at(pruned.verdicts - 1)
        assert archive.summary(Filter(since=at(pruned.verdicts))).pruned.verdicts == 0
        kept, _ = feed(range(30_000, 30_100), "reject")
        assert kept["reject"] >= 15  # an archive full of verdicts still shows the latest rejects
    with Archive(tmp_path, 1_000_000) as archive:
        assert 600_000 < archive.used_bytes <= folder_bytes(tmp_path) <= archive.budget_bytes


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1', "a\n=1"])
def test_text_in_the_csv_is_no_formula_with_either_separator(archive, text):
    archive.add(text, verdict(0, label=text, reason=text, source=text, grade=text, recipe=text, run=text, score=-1.0))
    archive.correct(archive.entries()[0][0].id, text)
    content = "".join(archive.csv_rows()).encode()
    assert content.startswith(b"\xef\xbb\xbftime,")
    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert (row["label"].replace("'", ""), row.pop("score")) == (text, "-1.0")
    split = [cell for line in csv.reader(content.decode().splitlines(), delimiter=";") for cell in line]
    assert not [cell for cell in [*row.values(), *split] if cell.lstrip().startswith(tuple("=+-@"))]


def test_format_1_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    with Archive(tmp_path / "old") as archive:
        assert [entry.verdict for entry in everything(archive)] == [full_verdict(seq) for seq in (4, 1, 0)]
        assert [archive.photos(entry) for entry in (1, 2)] == [photos(0), photos(1)]
        assert (archive.entry(2).correction, gap_seqs(archive)) == ("good", [(2, 3)])
        assert archive.position("line") == ("r1", 5)
        archive.add("line", full_verdict(5))
        assert archive.summary(Filter(since=at(-600), until=at(6000))).defects == {"knöt": 4, "": 4}


def test_a_newer_format_is_refused_untouched(tmp_path):
    Archive(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "verdicts.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2):  # and the refusal leaves no lock behind
        with pytest.raises(EdgeError, match="format 2"):
            Archive(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_display_is_refused(archive):
    with pytest.raises(EdgeError, match="another display"):
        Archive(archive.folder)
