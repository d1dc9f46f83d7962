import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event
from types import SimpleNamespace

import pytest
import zmq

from edge.bus.publisher import Publisher
from edge.bus.wire import decode
from edge.capture.source import Unreadable
from edge.config import Config, StationConfig
from edge.errors import EdgeError
from edge.messages import BusVerdict, Status, Verdict
from edge.station.clock import Clock
from edge.station.station import Station
from tests.plant import Given

PATIENCE_S = 30


class Line:
    """A station on a free port. Its frames are numbers, and its inspector passes them all."""

    def __init__(self):
        self.stop, self.states = Event(), []
        self.publisher = Publisher("tcp://127.0.0.1:*", backlog=10)
        self.context, self.thread, self.sockets = zmq.Context(), ThreadPoolExecutor(1), []

    def start(self, feed, origin="replay", work=lambda frame: None, warm_up=lambda: None, clock=None, **settings):
        def inspect_part(frame):
            work(int(frame.source))
            return Verdict(source=frame.source, outcome="pass", reason=" " * 4000)  # long, to fill TCP's buffers

        def frames():
            return (SimpleNamespace(source=str(frame)) if isinstance(frame, int) else frame for frame in feed)

        source = Given(frames, origin)
        inspector = SimpleNamespace(
            name="oak", recipe=SimpleNamespace(id="1f"), warm_up=warm_up, inspect_part=inspect_part
        )
        config = Config(station=StationConfig(workers=2, **settings))
        station = Station(config, source, inspector, self.publisher, self.stop, clock or Clock(), self.states.append)
        self.running = self.thread.submit(station.run)

    def subscribe(self, topic=b""):
        socket = self.context.socket(zmq.SUB)
        socket.rcvtimeo, socket.rcvhwm = PATIENCE_S * 1000, 10
        socket.subscribe(topic)
        socket.connect(self.publisher.endpoint)
        self.sockets.append(socket)
        return socket

    def last(self):
        return self.running.result(PATIENCE_S)


@pytest.fixture
def line():
    line = Line()
    yield line
    line.stop.set()
    line.thread.shutdown()
    line.context.destroy(linger=0)


def hear(socket):
    return decode(socket.recv_multipart())


def verdicts_to_the_end(socket):
    messages = [hear(socket)]
    while not (isinstance(messages[-1], Status) and messages[-1].is_last):
        messages.append(hear(socket))
    return [message for message in messages if isinstance(message, BusVerdict)]


def wait_until_held_up(status_socket):
    before, now = None, hear(status_socket)
    while now.next_seq == 0 or before is None or before.next_seq != now.next_seq:
        before, now = now, hear(status_socket)
    return now


def test_verdicts_leave_in_frame_order_though_workers_finish_out_of_it(line):
    second_done = Event()
    socket = line.subscribe()
    line.start(range(50), work=lambda frame: second_done.wait(PATIENCE_S) if frame == 0 else second_done.set())
    heard = verdicts_to_the_end(socket)
    assert [(verdict.seq, verdict.part, verdict.source) for verdict in heard] == [(n, n, str(n)) for n in range(50)]
    assert (line.last().state, line.last().counts["pass"], line.last().dropped) == ("finished", 50, 0)


def test_a_file_beats_while_it_waits_for_someone_who_takes_verdicts(line):
    statuses = line.subscribe(b"status")
    line.start(range(3))
    while hear(statuses).state != "waiting":
        pass
    assert hear(statuses).state == "waiting"
    socket = line.subscribe(b"verdict")
    assert [hear(socket).seq for _ in range(3)] == [0, 1, 2]


def test_a_file_runs_without_a_subscriber_in_the_end(line):
    line.start(range(3), wait_for_subscriber_s=0.05)
    assert line.last().next_seq == 3
    assert [status.state for status in line.states] == ["warming", "waiting", "running", "finished"]


def test_a_file_waits_for_a_stalled_subscriber_and_loses_nothing(line):
    stalled, statuses = line.subscribe(b"verdict"), line.subscribe(b"status")
    line.start(range(5000))
    assert wait_until_held_up(statuses).state == "running"
    assert [hear(stalled).seq for _ in range(5000)] == list(range(5000))


def test_a_stalled_subscriber_cannot_prevent_a_stop(line):
    line.subscribe(b"verdict")
    statuses = line.subscribe(b"status")
    line.start(count())
    wait_until_held_up(statuses)
    line.stop.set()
    assert line.last().state == "stopped"


def test_a_stalled_subscriber_cannot_hold_up_a_live_station(line):
    line.subscribe()
    statuses = line.subscribe(b"status")
    line.start(count(), "simulated", fps=20_000, queue_frames=100)
    while hear(statuses).next_seq < 5000:
        pass


def test_a_live_source_drops_and_counts_what_finds_no_place(line):
    all_offered = Event()

    def frames():
        yield from range(20)
        all_offered.set()
        time.sleep(0.3)
        yield 20

    socket = line.subscribe()
    line.start(frames(), "simulated", lambda frame: all_offered.wait(PATIENCE_S), wait_for_subscriber_s=PATIENCE_S)
    heard = verdicts_to_the_end(socket)
    assert [(verdict.seq, verdict.part) for verdict in heard[:4]] == [(n, n) for n in range(4)]
    assert [verdict.part for verdict in heard[4:]] in ([], [20])
    assert line.last().dropped == 21 - len(heard)


def test_an_unreadable_frame_is_an_error_and_the_run_goes_on(line):
    socket = line.subscribe()
    line.start([0, Unreadable("belt.avi", "damaged"), 2])
    assert [verdict.outcome for verdict in verdicts_to_the_end(socket)] == ["pass", "error", "pass"]


def test_frames_are_paced_by_the_clock(line):
    class Hurried(Clock):
        skipped_s = 0.0

        def now_s(self):
            return super().now_s() + self.skipped_s

        def sleep_until(self, due_s, unless):
            dues_s.append(due_s)
            self.skipped_s += max(due_s - self.now_s(), 0)

    dues_s = []
    line.start(count(), fps=0.01, frames=3, wait_for_subscriber_s=0, clock=Hurried())
    assert line.last().next_seq == 3
    assert [due_s - dues_s[0] for due_s in dues_s] == pytest.approx([0, 100, 200])


def test_no_frame_is_taken_before_warm_up_ends_and_a_stop_does_not_wait_for_it(line):
    warmed, socket = Event(), line.subscribe()
    line.start(count(), "simulated", warm_up=warmed.wait)
    assert [hear(socket).state for _ in range(2)] == ["warming", "warming"]
    line.stop.set()
    assert (line.last().state, line.last().next_seq) == ("stopped", 0)
    warmed.set()


def test_a_source_that_breaks_fails_the_run_after_its_last_verdict(line):
    def frames():
        yield 0
        raise OSError("unplugged")

    socket = line.subscribe()
    line.start(frames())
    assert len(verdicts_to_the_end(socket)) == 1
    with pytest.raises(EdgeError, match="unplugged"):
        line.last()
    assert line.states[-1].state == "failed"
