"""The whole product on simulated boards: teach, run a station, listen to it, and score what it said."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from threading import Event
from typing import NamedTuple

from edge.bus.publisher import Publisher
from edge.bus.subscriber import follow, subscribe
from edge.capture.sim.belt import CLASSES, SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.config import Config, SimConfig, StationConfig
from edge.inspection.inspector import Inspector
from edge.learn.locate import teach_locator
from edge.learn.marked import Marked, MarkedSet, Marks
from edge.learn.teach import Taught
from edge.messages import BusVerdict
from edge.station.clock import Clock
from edge.station.station import REPLAY_WAIT_S, Station

TEACHING_BOARDS = 36
_TEACHING_BELT = SimConfig(seed=1, defective_share=0.7)
_LINE_BELT = SimConfig(seed=2)  # other logs and other boards than were taught


class Judged(NamedTuple):
    verdict: BusVerdict
    truth: list[str]  # the defects that the board has


def teach() -> Taught:
    return teach_locator(marked_boards(SimulatedBelt(_TEACHING_BELT), range(TEACHING_BOARDS)))


def marked_boards(belt: SimulatedBelt | SimulatedLine, numbers: Iterable[int]) -> MarkedSet:
    """Simulated boards, marked by the simulator's truth."""
    frames = []
    for board in map(belt.board, numbers):
        marks = Marks(board.mask, [(CLASSES.index(defect.label), defect.box) for defect in board.defects])
        frames.append(Marked(board.picture, lambda marks=marks: marks))  # type: ignore[misc]
    return MarkedSet(CLASSES[1:], frames)


def run_line(inspector: Inspector, publisher: Publisher, boards: int, warn: Callable[[str], None]) -> Iterator[Judged]:
    """Run a station on the simulated belt, and yield its verdicts as a subscriber gets them."""
    belt, stop = SimulatedBelt(_LINE_BELT), Event()
    config = StationConfig(name="demo", frames=boards, wait_for_subscriber_s=REPLAY_WAIT_S)
    station = Station(Config(station=config), belt, inspector, publisher, stop, Clock())
    with subscribe(publisher.endpoint) as socket, ThreadPoolExecutor(1) as thread:
        running = thread.submit(station.run)
        try:
            for message in follow(socket, warn):
                if isinstance(message, BusVerdict):
                    yield Judged(message, [defect.label for defect in belt.board(message.part).defects])
        finally:
            stop.set()
        running.result()


def summary(judged: list[Judged], boards: int) -> list[str]:
    """Lines that score the verdicts against the simulator's truth."""
    clear = [verdict.outcome == "pass" for verdict, truth in judged if not truth]
    defective = [verdict.outcome != "pass" for verdict, truth in judged if truth]
    named = [{each.label for each in verdict.defects} == set(truth) for verdict, truth in judged if truth]
    scores = {"clear boards passed": clear, "defective boards caught": defective, "with all names right": named}
    return [
        f"{len(judged)} verdicts for {boards} boards, against the simulator's truth:",
        *(f"  {name:<25}{sum(rights)} of {len(rights)}" for name, rights in scores.items()),
        f"  {'median latency':<25}{median(verdict.latency_ms for verdict, _ in judged):.0f} ms",
    ]
