"""The whole product on simulated boards: teach, run a station, listen to it, and score what it said."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from threading import Event
from typing import NamedTuple

from edge.bus.publisher import Publisher
from edge.bus.subscriber import follow, subscribe
from edge.capture.sim.belt import SimulatedBelt
from edge.config import SimConfig, StationConfig
from edge.inspection.inspector import Inspector
from edge.learn.dataset import Example
from edge.learn.teach import Taught, teach_classifier
from edge.messages import BusVerdict
from edge.station.clock import Clock
from edge.station.station import REPLAY_WAIT_S, Station

TEACHING_BOARDS = 120
_TEACHING_BELT = SimConfig(seed=1, defective_share=0.7)
_LINE_BELT = SimConfig(seed=2)  # other logs and other boards than were taught


class Judged(NamedTuple):
    verdict: BusVerdict
    truth: str


def teach() -> Taught:
    boards = map(SimulatedBelt(_TEACHING_BELT).board, range(TEACHING_BOARDS))
    return teach_classifier([Example(board.picture, board.label) for board in boards], passing=["clear"])


def run_line(inspector: Inspector, publisher: Publisher, boards: int, warn: Callable[[str], None]) -> Iterator[Judged]:
    """Run a station on the simulated belt, and yield its verdicts as a subscriber gets them."""
    belt, stop = SimulatedBelt(_LINE_BELT), Event()
    config = StationConfig(name="demo", frames=boards, wait_for_subscriber_s=REPLAY_WAIT_S)
    station = Station(config, belt, inspector, publisher, stop, Clock())
    with subscribe(publisher.endpoint) as socket, ThreadPoolExecutor(1) as thread:
        running = thread.submit(station.run)
        try:
            for message in follow(socket, warn):
                if isinstance(message, BusVerdict):
                    yield Judged(message, belt.board(message.part).label)
        finally:
            stop.set()
        running.result()


def summary(judged: list[Judged], boards: int) -> list[str]:
    """Lines that score the verdicts against the simulator's truth."""
    clear = [verdict.outcome == "pass" for verdict, truth in judged if truth == "clear"]
    defective = [verdict.outcome != "pass" for verdict, truth in judged if truth != "clear"]
    named = [verdict.label == truth for verdict, truth in judged]
    scores = {"clear boards passed": clear, "defective boards caught": defective, "named rightly": named}
    return [
        f"{len(judged)} verdicts for {boards} boards, against the simulator's truth:",
        *(f"  {name:<25}{sum(rights)} of {len(rights)}" for name, rights in scores.items()),
        f"  {'median latency':<25}{median(verdict.latency_ms for verdict, _ in judged):.0f} ms",
    ]
