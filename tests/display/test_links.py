import asyncio
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest

from edge.archive import Archive, Filter
from edge.bus.keys import make_keys
from edge.commands import Answer, Keep, Ping, Trigger
from edge.errors import EdgeError
from edge.nodes.display.fetcher import Fetcher
from edge.nodes.display.links import Stations
from edge.nodes.display.requests import Requests
from tests import plant
from tests.plant import eventually, free_port

EDGE = (sys.executable, "-m", "edge")
RECIPE = Path(__file__).parents[1] / "fixtures" / "classify-1.recipe"


class Linked:
    """Stations on a loop of their own."""

    def __init__(self, folder, *endpoints, keys=None):
        self.archive, self.notes, self._loop = Archive(folder, commit_s=0.1), [], asyncio.new_event_loop()
        self.stations = Stations(endpoints, keys, self.archive, self.notes.append)
        self._thread = Thread(target=self._loop.run_forever)

    def __enter__(self):
        self._thread.start()
        self.wait(self.stations.__aenter__())
        self.link = self.stations.links[0]
        return self

    def __exit__(self, *_):
        self.wait(self.stations.__aexit__())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.archive.close()

    def wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(plant.PATIENCE_S)

    def until_alive(self):
        eventually(lambda: all(link.alive for link in self.stations.links))

    def until_stored(self, station, next_seq, name="top"):
        eventually(lambda: self.archive.position(name) == (station.first.run, next_seq))


def entries(archive, **wanted):
    found, cursor = archive.entries(Filter(**wanted), None, 200)
    while cursor:
        more, cursor = archive.entries(Filter(**wanted), cursor, 200)
        found += more
    return found[::-1]


def gaps(archive):
    return [(gap.first_seq, gap.last_seq, gap.reason) for gap in archive.gaps(Filter())]


def new_endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@contextmanager
def process(*arguments):
    with subprocess.Popen([*EDGE, *map(str, arguments)], stdout=subprocess.DEVNULL) as started:
        try:
            yield started
        finally:
            started.kill()


@pytest.fixture
def start():
    with plant.Stations() as start:
        yield start


def test_a_late_station_is_recorded_heard_and_shown_and_a_gap_is_filled_unheard(tmp_path, start):
    endpoint, heard, shown, collected = new_endpoint(), [], [], []
    with Linked(tmp_path, endpoint) as display:
        assert "no station is heard" in display.link.trouble
        with pytest.raises(EdgeError, match="not running"):
            display.wait(display.link.ask(Ping()))
        station = start(endpoint)
        display.until_alive()
        station.feed(3)
        display.until_stored(station, 3)
    station.feed(250)
    with Linked(tmp_path, endpoint) as display, ExitStack() as joined:
        assert display.stations.named("top") is display.link
        joined.enter_context(display.stations.listening(lambda link, message: 1 / 0))
        joined.enter_context(display.stations.listening(lambda link, message: heard.append(message)))
        joined.enter_context(display.stations.watching(lambda link, verdict, photos: shown.extend(photos)))
        joined.enter_context(display.link.collecting(lambda verdict, photos: collected.extend(photos)))
        display.until_stored(station, 253)
        display.until_alive()
        assert display.wait(display.link.ask(Ping())).run == station.first.run
        with pytest.raises(EdgeError, match="takes no triggers"):
            display.wait(display.link.ask(Trigger()))
        station.feed(5)
        display.until_stored(station, 258)
        eventually(lambda: shown and len(collected) == 5)
        assert [message.seq for message in heard if hasattr(message, "seq")] == list(range(253, 258))
        assert (shown[0].data[:2], collected[0].data[1:4]) == (b"\xff\xd8", b"PNG")
        assert [entry.verdict.seq for entry in entries(display.archive)] == list(range(258))
        assert gaps(display.archive) == []


def test_gaps_that_cannot_be_filled_have_their_reasons_and_an_orderly_end_is_none(tmp_path, start):
    first = start(endpoint := new_endpoint(), journal_mb=0.002)
    first.feed(20)
    with Linked(tmp_path, endpoint) as display:
        display.until_stored(first, 20)
    first.close()
    second = start(endpoint)
    with Linked(tmp_path, endpoint) as display:
        display.until_alive()
        second.feed(1)
        second.close()
        eventually(lambda: display.link.trouble in ("the station has stopped", "the station has finished"))
    third = start(endpoint)
    third.feed(1)
    with Linked(tmp_path, endpoint) as display:
        display.until_stored(third, 1)
        forgotten, broken_off = sorted(gaps(display.archive))
        assert forgotten[:2] == (0, entries(display.archive)[0].verdict.seq - 1) and "journal_mb" in forgotten[2]
        assert broken_off == (20, None, "the station started again before the display had them")


def test_namesakes_keep_their_names_whichever_starts_first(tmp_path, start):
    late, early = new_endpoint(), start()
    with Linked(tmp_path, late, early.endpoint) as display:
        eventually(lambda: display.stations.links[1].alive)
        start(late)
        display.until_alive()
        names = [link.name for link in display.stations.links]
        assert names == [f"top ({late.removeprefix('tcp://')})", "top"]
    early.close()
    with Linked(tmp_path, late, early.endpoint) as display:
        eventually(lambda: display.link.alive)
        assert [link.name for link in display.stations.links] == names
        with pytest.raises(EdgeError, match="no station of this display"):
            display.stations.named("bottom")


def test_a_station_with_keys(tmp_path, start):
    make_keys(keys := tmp_path / "keys")
    station = start(new_endpoint(), keys=str(keys))
    station.feed(2)
    with (
        Linked(tmp_path / "without", station.endpoint) as without,
        Linked(tmp_path / "with", station.endpoint, keys=str(keys)) as display,
    ):
        display.until_stored(station, 2)
        eventually(lambda: "wants a key" in without.link.trouble)
        (secret := keys / "node.secret").rename(tmp_path / "away")
        station.close()
        eventually(lambda: "node.secret" in (display.link.trouble or ""))
        (tmp_path / "away").rename(secret)
        start(station.endpoint, keys=str(keys))
        display.until_alive()


def test_a_replay_is_archived_from_its_first_picture_to_its_last(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (8, 60, 80, 3), np.uint8)
    (folder := tmp_path / "pictures").mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.png"), picture)
    with Linked(tmp_path / "archive", endpoint := new_endpoint()) as display:
        for runs in (1, 2):
            with process("run", "--recipe", RECIPE, "--source", folder, "--publish", endpoint) as station:
                assert station.wait(120) == 0
            eventually(lambda runs=runs: len(entries(display.archive, with_photo=True)) == 8 * runs)
        for entry in entries(display.archive):
            (photo,) = display.archive.photos(entry.id)
            assert np.array_equal(cv2.imdecode(np.frombuffer(photo.data, np.uint8), 1), pictures[entry.verdict.part])
        assert gaps(display.archive) == []


def test_a_killed_display_fills_its_gap_with_pictures_and_a_frozen_station_is_noticed(tmp_path):
    endpoint, data = new_endpoint(), tmp_path / "data"
    (config := tmp_path / "line.toml").write_text(
        f'[station]\nsource = "sim"\nfps = 2\npublish = "{endpoint}"\n[sim]\nwidth_px = 96\nheight_px = 64\n'
    )
    with process("run", config) as station, Linked(tmp_path / "witness", endpoint) as witness:
        witness.until_alive()
        first_kept = witness.link.status.next_seq + 2
        for alive_s in (0.2, 1.3):
            call = [*EDGE, "display", endpoint, "--data", data, "--port", "0"]
            with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as display:
                try:
                    assert any("hearing" in line for line in display.stderr)
                    time.sleep(alive_s)
                finally:
                    display.kill()
        end = witness.link.status.next_seq + 2
        eventually(lambda: witness.link.status.next_seq >= end)
        with Linked(data / "archive", endpoint) as display:
            wanted = set(range(first_kept, end))
            eventually(lambda: wanted <= {entry.verdict.seq for entry in entries(display.archive, with_photo=True)})
        with closing(Archive(data / "archive")) as archive:
            stored = [entry.verdict.seq for entry in entries(archive)]
            assert stored == list(range(len(stored))) and gaps(archive) == []

        station.send_signal(signal.SIGSTOP)
        eventually(lambda: witness.link.silent_s > 1.4)
        assert not witness.link.alive and "gone silent" in witness.link.trouble
        with pytest.raises(EdgeError, match="not running"):
            witness.wait(witness.link.ask(Ping()))
        station.send_signal(signal.SIGCONT)
        witness.until_alive()


def test_requests_are_bounded_and_every_one_ends():
    now_s, ends = [0.0], []
    requests = Requests(lambda command: command.id > 1, lambda: now_s[0])
    for _ in range(65):
        requests.make(Ping(), ends.append)
    for now_s[0], count, last in ((0, 1, "64 requests"), (4, 2, "firewall"), (16, 65, "did not answer")):
        requests.attend()
        assert len(ends) == count and last in ends[-1]


def test_pictures_are_asked_for_a_few_at_a_time_and_a_preview_prefers_a_reject():
    sent = []
    requests = Requests(lambda command: not sent.append(command), lambda: 0)
    fetcher = Fetcher("a", requests, print)
    for seq in range(5000):
        verdict = plant.verdict(seq)
        verdict.origin, verdict.outcome = "live", "reject" if seq == 7 else "pass"
        fetcher.fetch(verdict, print, lambda verdict: verdict.seq % 2 == 0)
        fetcher.preview(verdict)
    fetcher.attend(0, is_behind=False)
    assert [type(command) for command in sent] == [Keep] and not fetcher.is_ready
    requests.answered(Answer(id=sent[0].id, station="top", run="a", now_s=0))
    for now_s in (0.5, 1):
        fetcher.attend(now_s, is_behind=False)
    assert [(each.part, each.format) for each in sent[1:]] == [(7, "jpeg"), *((904 + 2 * n, "png") for n in range(4))]
