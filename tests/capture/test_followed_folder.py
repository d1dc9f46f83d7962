"""The source is stepped by the test, on a clock of the test's own."""

import os
from threading import Event
from types import SimpleNamespace

import pytest

from edge.capture.source import Unreadable
from edge.capture.spectra import follow, tree, writers
from edge.capture.spectra.follow import FollowedFolder
from edge.config.spectra import SpectraConfig

HEADER = "name,1000,1010,1020,1030,1040,1050,1060,1070,1080,1090\n"


def rows(*marks):
    return "".join(f"a,{mark}.5{',0.25' * 9}\n" for mark in marks)


def points(mark):
    return "".join(f"{1000 + 10 * at},{mark}.5\n" for at in range(40))


@pytest.fixture(params=["local", "share"])
def start(request, tmp_path, monkeypatch):
    """Gives a function that lets some seconds go by, and returns the marks of the spectra that came."""
    clock = SimpleNamespace(now_s=1.0, monotonic=lambda: clock.now_s)
    for module in (follow, tree):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(follow, "TICK_S", 0)
    if request.param == "share":
        monkeypatch.setattr(writers, "INotify", lambda: None)
    sources = []

    def begin():
        sources.append(source := FollowedFolder(str(tmp_path), SpectraConfig()))
        readings = source.readings(Event())

        def wait(seconds=5):
            marks = []
            for _ in range(round(seconds * 10)):
                clock.now_s += 0.1
                for spectra, *_ in iter(readings.__next__, None):
                    if isinstance(spectra, Unreadable):
                        marks.append("error")
                    else:
                        firsts = enumerate(spectra.values[:, 0])
                        marks += ["error" if at in spectra.faults else int(first) for at, first in firsts]
            return marks

        return wait

    yield begin
    sources[0].close()


def test_new_files_come_once_and_in_order_and_old_ones_and_drafts_never(start, tmp_path):
    (tmp_path / "old.csv").write_text(points(0))
    wait = start()
    for name in (".hidden.csv", "~lock.csv", "a.csv.tmp", "a.tmp.csv", "notes.pdf"):
        (tmp_path / name).write_text(points(9))
    for mark, name in enumerate("cab", 1):
        (tmp_path / f"{name}.csv").write_text(points(mark))
        os.utime(tmp_path / f"{name}.csv", (mark, mark))
    assert wait() == [1, 2, 3]
    (tmp_path / "a.csv.tmp").rename(tmp_path / "a.csv")
    (tmp_path / "day" / "2").mkdir(parents=True)
    for name in ("old.csv", "b.csv"):
        (tmp_path / name).rename(tmp_path / "day" / name)
    assert wait() == [9]
    (tmp_path / "day" / "2" / "d.csv").write_text(points(4))
    assert wait() == [4]
    (tmp_path / "c.csv").write_text(points(5))
    assert wait() == [5]


@pytest.mark.parametrize("folder", [".", "new"])
def test_a_file_that_is_open_is_not_read(start, tmp_path, folder):
    wait = start()
    (tmp_path / folder).mkdir(exist_ok=True)
    with (tmp_path / folder / "slow.csv").open("w") as file:
        print(points(1)[:180], end="", file=file, flush=True)
        (tmp_path / "quick.csv").write_text(points(2))
        assert wait(10) == [2]
        file.write(points(1)[180:])
    assert wait(1.5) == [1]


def test_a_file_that_is_closed_halfway_is_waited_for_and_a_broken_one_is_one_error(start, tmp_path):
    wait = start()
    (tmp_path / "a.csv").write_text(points(1))
    assert wait() == [1]
    (tmp_path / "b.csv").write_text(points(2)[:180])
    assert wait(2) == []
    (tmp_path / "b.csv").write_text(points(2))
    assert wait() == [2]
    for name, text in (("c.csv", "no spectrum"), ("d.csv", "")):
        (tmp_path / name).write_text(text)
    assert wait(20) == ["error", "error"]


@pytest.mark.parametrize("newer_files", [0, 40])
def test_a_growing_table_gives_each_whole_line_once(start, tmp_path, newer_files):
    (table := tmp_path / "log.csv").write_text(HEADER + rows(1, 2))
    os.utime(table, (1, 1))
    for number in range(newer_files):
        (tmp_path / f"{number}.csv").write_text(points(0))
    wait = start()
    with table.open("a") as file:
        print(rows(3, 4)[:-2], end="", file=file, flush=True)
        assert wait() == [3]
        print("5\na,1\n", end="", file=file, flush=True)
        assert wait(0.5) == [4, "error"]
    assert wait() == []
    text = table.read_text()
    with table.open("w") as file:
        print(HEADER + rows(1), end="", file=file, flush=True)
        assert wait() == []
        file.write(text[len(HEADER + rows(1)) :] + rows(5))
    assert wait() == [5]
    table.write_text(HEADER)
    assert wait() == []
    for mark in (6, 7, 7):
        table.write_text(HEADER + rows(mark))
        os.utime(table, ns=(0, table.stat().st_mtime_ns + int.from_bytes(os.urandom(3))))
        assert wait() == [mark]
