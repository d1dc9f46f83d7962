import time
from itertools import count
from threading import Event
from types import SimpleNamespace

import pytest

from edge.capture.sim.line import SimulatedLine
from edge.capture.source import Unreadable
from edge.config import Config, SimConfig, StationConfig
from edge.messages import Verdict
from edge.picture import Picture
from edge.station.clock import Clock
from edge.station.crew import Crew
from edge.station.jobs import Triggered
from edge.station.pipeline import Pipeline
from tests.plant import Given

PATIENCE_S = 60
SEEDS = SimConfig(scene="seeds", parts=40, touching_share=0)


@pytest.fixture
def started():
    pipelines = []

    def start(frames, origin, inspect=lambda: None, moving=False, **settings):
        def passed(part, graded=True):
            inspect()
            return Verdict(source=getattr(part, "source", "sim"), outcome="pass", box=(0, 0, 1, 1))

        inspector = SimpleNamespace(inspect_part=passed, inspect_views=lambda views, *_: passed(views[0]))
        source = Given(lambda: iter(frames), origin, moving)
        pipelines.append(
            Pipeline(Config(station=StationConfig(workers=1, **settings)), source, inspector, Crew(), Clock())
        )
        pipelines[-1].start()
        return pipelines[-1]

    yield start
    for pipeline in pipelines:
        pipeline.halt()


def jobs_of(pipeline, enough=lambda jobs: False):
    jobs, deadline_s = [], time.monotonic() + PATIENCE_S
    while not (pipeline.drained or enough(jobs)):
        assert time.monotonic() < deadline_s
        jobs += pipeline.take_inspected()
        time.sleep(0.002)
    return jobs


def film(frames=110):
    line = SimulatedLine(SEEDS)
    return (line.frame_at(number / SEEDS.fps) for number in range(frames))


def test_a_moving_source_gives_each_part_one_verdict_with_its_place(started):
    jobs = jobs_of(started(film(), "replay", moving=True))
    judged = [each for job in jobs for each in job.judged]
    assert [(each.part, each.verdict.outcome) for each in judged] == [(number, "pass") for number in range(40)]
    truth = SimulatedLine(SEEDS).parts(0, 10**6)
    leads_mm = sorted(SEEDS.speed_mm_s * each.place.at_s - each.place.lead_mm for each in judged)
    assert leads_mm == pytest.approx(sorted(part.lead_mm for part in truth), abs=3)


def test_parts_that_find_no_room_get_an_error_with_their_place_and_are_counted(started):
    all_offered = Event()

    def frames():
        yield from film()
        all_offered.set()

    pipeline = started(frames(), "simulated", lambda: all_offered.wait(PATIENCE_S), moving=True)
    jobs = [job for job in jobs_of(pipeline) if job.judged]
    outcomes = [{each.verdict.outcome for each in job.judged} for job in jobs]
    assert outcomes == [{"pass"}] * 3 + [{"error"}] * (len(jobs) - 3)
    assert pipeline.dropped == len(jobs) - 3
    assert sum(each.place is not None for job in jobs for each in job.judged) == 40


def test_a_file_gives_one_frame_for_each_trigger(started):
    frames = (SimpleNamespace(source=str(number)) for number in count())
    pipeline = started(frames, "replay", parts="triggered")
    heard = []
    for trigger in (70, 5):
        assert pipeline.trigger(trigger) is None
        heard += [(each.trigger, each.verdict.source) for each in jobs_of(pipeline, len)[0].judged]
    assert heard == [(70, "0"), (5, "1")]


def test_a_station_that_takes_no_triggers_says_so(started):
    assert 'parts = "triggered"' in started([], "replay").trigger(1)


def test_a_trigger_gets_no_frame_from_before_it_and_shares_none():
    triggered, frame = Triggered(), Picture("camera", SimpleNamespace(shape=(1, 1)))
    inspector = SimpleNamespace(inspect_part=lambda _: Verdict(source="camera", outcome="pass"))
    for trigger, at_s in ((1, 5.0), (2, 5.01), (3, 5.2)):
        triggered.trigger(trigger, at_s)
    assert triggered.take(frame, 4.99)[0] == []
    orders = triggered.take(frame, 5.1)[0] + triggered.take(Unreadable("camera", "torn"), 5.3)[0]
    assert [(order.trigger, order.verdict(inspector).outcome) for order in orders] == [
        (1, "pass"),
        (2, "error"),
        (3, "error"),
    ]
