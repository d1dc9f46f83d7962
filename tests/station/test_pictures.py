import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event

import cv2
import numpy as np
import pytest

from edge.bus.errand import ask_station
from edge.bus.publisher import Publisher
from edge.capture.source import Outage
from edge.commands import Keep, Pictures, Snapshot, Trigger
from edge.config import Config, StationConfig
from edge.config.plant import PlantConfig
from edge.errors import EdgeError
from edge.files import as_file_name
from edge.messages import BusVerdict, Status
from edge.picture import Picture
from edge.station.clock import Clock
from edge.station.station import Station
from tests.plant import PATIENCE_S, Given, eventually, free_port

EDGE = (sys.executable, "-m", "edge")
FRAME = np.random.default_rng(0).integers(0, 256, (400, 600, 3), np.uint8)
UNPLUGGED = Outage("camera", "camera: unplugged; plug it in")


class Untaught:
    def __init__(self, parts="frames", **plant):
        self.sent, self.frames, self.stop, self.pings = [], SimpleQueue(), Event(), []
        publisher = Publisher("tcp://127.0.0.1:*")
        config = Config(station=StationConfig(parts=parts), plant=PlantConfig(**plant))
        source = Given(lambda: iter(self.frames.get, None), "live")
        hooks = {"on_message": self.sent.append, "on_progress": lambda: self.pings.append(1)}
        station = Station(config, source, None, publisher, self.stop, Clock(), **hooks)
        self.endpoint, self.running = publisher.endpoint, ThreadPoolExecutor(1).submit(station.run)

    def __enter__(self):
        self.run = self.status("running").run
        return self

    def __exit__(self, *_):
        self.stop.set()
        self.frames.put(None)
        self.running.result(PATIENCE_S)

    def status(self, state):
        since = len(self.sent)
        return eventually(lambda: [m for m in self.sent[since:] if isinstance(m, Status) and m.state == state])[0]

    def verdicts(self):
        return [message for message in self.sent if isinstance(message, BusVerdict)]

    def show(self, frame=None):
        count = len(self.verdicts())
        self.frames.put(frame or Picture.from_bgr(FRAME))
        return eventually(lambda: self.verdicts()[count:])[0]

    def ask(self, command):
        return ask_station(self.endpoint, command)


def pixels(photo):
    return cv2.imdecode(np.frombuffer(photo.data, np.uint8), cv2.IMREAD_COLOR)


def test_pictures_are_kept_only_when_asked_for_and_within_their_budget():
    with Untaught(pictures_mb=1) as station:
        assert station.show().outcome == "unsure"
        station.ask(Keep())
        station.show(), station.show()
        (photo,) = station.ask(Pictures(run=station.run, part=2, format="png")).photos
        assert photo.box == (0, 0, 600, 400) and np.array_equal(pixels(photo), FRAME)
        (small,) = station.ask(Pictures(run=station.run, part=2, longest_side=300)).photos
        assert small.box == photo.box and pixels(small).shape == (200, 300, 3)
        for part in (0, 1):
            with pytest.raises(EdgeError, match=f"no picture of part {part}"):
                station.ask(Pictures(run=station.run, part=part))


def test_a_snapshot_shows_a_box_of_the_next_frame():
    with Untaught() as station, ThreadPoolExecutor(1) as thread:

        def snapshot(box):
            asked = thread.submit(station.ask, Snapshot(box=box, format="png"))
            eventually(lambda: station.show() and asked.done())
            return asked.result().photos[0]

        assert np.array_equal(pixels(snapshot((10, 20, 30, 40))), FRAME[20:60, 10:40])
        with pytest.raises(EdgeError, match="the frame is 600x400"):
            snapshot((590, 0, 30, 40))


def test_an_outage_is_on_the_bus_and_is_no_part():
    with Untaught() as station:
        assert not station.pings
        station.frames.put(UNPLUGGED)
        assert station.status("blind").warnings == [UNPLUGGED.reason]
        assert station.pings and station.show().seq == 0
        assert station.status("running").warnings == []


def test_a_trigger_during_an_outage_gets_an_error():
    with Untaught("triggered") as station:
        station.ask(Trigger(id=4))
        verdict = station.show(UNPLUGGED)
        assert (verdict.trigger, verdict.outcome) == (4, "error")


def test_a_source_that_hangs_starves_the_watchdog():
    with Untaught() as station:
        station.show()
        eventually(lambda: station.pings)

        def starved():
            station.pings.clear()
            station.status("running"), station.status("running")
            return not station.pings

        eventually(starved)
        station.show()
        eventually(lambda: station.pings)


@pytest.mark.parametrize("beside", [False, True])
def test_capture_saves_one_crop_a_part(tmp_path, beside):
    config = tmp_path / "line.toml"
    config.write_text(
        f'[station]\nsource = "sim"\npublish = "tcp://127.0.0.1:{free_port()}"\n'
        '[sim]\nscene = "seeds"\nseeds_in_view = 4\ntouching_share = 0\nspeed_mm_s = 200\n'
    )
    station = beside and subprocess.Popen([*EDGE, "run", config], stderr=subprocess.PIPE)
    try:
        if station:
            station.stderr.readline()
        call = ["capture", tmp_path / "good", "--config", config, "--count", "4", *["--source", "sim"] * (not beside)]
        done = subprocess.run([*EDGE, *call], capture_output=True, text=True, timeout=300, check=True)
        assert ("Capturing from" in done.stderr) != beside
    finally:
        if station:
            station.kill()
            station.communicate()
    crops = [Picture.from_file(path) for path in (tmp_path / "good").iterdir()]
    assert len(crops) == 4
    assert all(crop.mm_per_pixel == 0.5 and 25 < max(crop.size) < 60 for crop in crops)


@pytest.mark.parametrize(("text", "name"), [("../a/b", "_a_b"), ("..", "_"), ("dead knot", "dead knot")])
def test_a_label_is_never_a_path(text, name):
    assert as_file_name(text) == name
