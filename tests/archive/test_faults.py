"""A full disk, kill -9 and a damaged file, each for real."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from edge.archive import Archive, Filter, inbox
from edge.errors import EdgeError
from tests.archive.made import everything, gap_seqs, photos, verdict


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("may not mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill_up(disk):
    with suppress(OSError), (disk / "other").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_loses_nothing_unknowingly_and_heals(small_disk, monkeypatch):
    monkeypatch.setattr(inbox, "_ROOM_BYTES", 1_200_000)
    monkeypatch.setattr(inbox, "_MOST_BYTES", 1_500_000)
    with Archive(small_disk / "archive", commit_s=0.05) as archive:
        for seq in range(100):
            archive.add("line", verdict(seq))
        archive.correct(archive.find("line", "r1", 0).id, "chip")
        fill_up(small_disk)
        for seq in range(100, 10_000):
            archive.add("line", verdict(seq))
        archive.add_photos("line", verdict(5), photos(5))
        assert not archive.flush()
        assert not archive.has_room
        assert "full" in archive.trouble
        assert archive.position("line") == ("r1", archive.summary().total) == ("r1", 100)
        with pytest.raises(EdgeError, match="not saved"):
            archive.correct(2, "too long for the room left in the log" * 30_000)
        (small_disk / "other").unlink()
        deadline_s = time.monotonic() + 30
        while archive.position("line") != ("r1", 10_000) and time.monotonic() < deadline_s:
            time.sleep(0.02)
        ((first, last),) = gap_seqs(archive)
        assert [entry.verdict.seq for entry in reversed(everything(archive))] == list(range(first))
        assert (last, archive.has_room, archive.trouble) == (9999, True, None)
        assert (archive.entry(1).correction, archive.photos(6)) == ("chip", photos(5))


@pytest.mark.parametrize("is_new", [True, False])
def test_it_starts_on_a_full_disk(small_disk, is_new):
    if not is_new:
        with Archive(small_disk / "archive") as archive:
            archive.add("line", verdict(0))
    fill_up(small_disk)
    with Archive(small_disk / "archive") as archive:
        assert archive.trouble
        assert archive.stations() == ([] if is_new else ["line"])
        assert archive.position("line") == (None if is_new else ("r1", 1))
        assert archive.summary().total == (0 if is_new else 1)
        archive.add("line", verdict(0))
        archive.add("line", verdict(1))
        (small_disk / "other").unlink()
        assert archive.flush()
        assert (archive.summary().total, archive.trouble) == (2, None)


def test_a_budget_larger_than_the_disk_leaves_it_some_room(small_disk):
    with Archive(small_disk / "archive", 8_000_000) as archive:
        for seq in range(400):
            archive.add("line", verdict(seq, "reject"))
            archive.add_photos("line", verdict(seq, "reject"), photos(seq, 30_000))
            assert archive.flush()
        assert (archive.summary().total, archive.photos(400)) == (400, photos(399, 30_000))
        assert os.statvfs(small_disk).f_bavail * 4096 > 400_000


_VICTIM = """
import itertools, sys
from edge.archive import Archive
from tests.archive.made import photos, verdict
archive = Archive(sys.argv[1], 1_000_000, commit_s=0.001)
for seq in itertools.count((archive.position("line") or ("", 0))[1]):
    archive.add("line", verdict(seq, source=str(seq).ljust(600)))
    if seq % 20 == 0:
        archive.add_photos("line", verdict(seq), photos(seq, 2000))
    if seq % 200 == 0:
        archive.correct(archive.find("line", "r1", seq).id, "chip")
        sys.stdout.write(f"{seq} {archive.position('line')[1]}\\n")
        sys.stdout.flush()
"""


def test_kill_9_keeps_every_correction_and_all_that_position_claimed(tmp_path):
    draw, corrected = random.Random(0), set()
    for _ in range(int(os.environ.get("EDGE_TEST_KILLS", "5"))):
        command = [sys.executable, "-c", _VICTIM, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as victim:
            lines = [victim.stdout.readline() for _ in range(2)]
            time.sleep(draw.uniform(0, 0.02))
            victim.kill()
            told = [tuple(map(int, line.split())) for line in [*lines, *victim.stdout]]
        corrected |= {seq for seq, _ in told}
        with Archive(tmp_path) as archive:
            summary, next_seq = archive.summary(), archive.position("line")[1]
            assert summary.total + summary.pruned.verdicts == next_seq >= told[-1][1]
            assert (len(everything(archive)), archive.gaps(), archive.trouble) == (summary.total, [], None)
            assert corrected <= {entry.verdict.seq for entry in everything(archive, Filter(corrected=True))}
            for entry in everything(archive, Filter(with_photo=True)):
                assert archive.photos(entry.id) == photos(entry.verdict.seq, 2000)
    assert summary.pruned.verdicts


@pytest.mark.parametrize("where", ["header", "middle", "end"])
def test_a_damaged_file_is_set_aside_and_the_archive_goes_on(tmp_path, where):
    with Archive(tmp_path) as archive:
        for seq in range(5000):
            archive.add("line", verdict(seq))
        archive.add_photos("line", verdict(0), photos(0))
    path = tmp_path / "verdicts.sqlite"
    content = path.read_bytes()
    middle = len(content) // 8192 * 4096
    damaged = {
        "header": b"?" * 100 + content[100:],
        "middle": content[:middle] + b"?" * 4096 + content[middle + 4096 :],
        "end": content[:middle],
    }[where]
    path.write_bytes(damaged)
    with Archive(tmp_path) as archive:
        with suppress(EdgeError):
            everything(archive)
        assert "damaged-1" in archive.trouble
        assert archive.position("line") is None
        archive.add("line", verdict(5000))
        assert (archive.summary().total, gap_seqs(archive)) == (1, [(0, 4999)])
    assert (tmp_path / "damaged-1" / "verdicts.sqlite").read_bytes() == damaged
    assert list((tmp_path / "damaged-1" / "photos").iterdir())


def test_a_damaged_picture_is_left_out(tmp_path):
    with Archive(tmp_path) as archive:
        archive.add("line", verdict(0))
        archive.add_photos("line", verdict(0), photos(0))
        archive.flush()
        (pack,) = (tmp_path / "photos").iterdir()
        pack.write_bytes(pack.read_bytes().replace(b"...", b"!!!"))
        assert archive.photos(1) == []
