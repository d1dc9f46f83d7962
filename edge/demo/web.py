"""The page on a simulated line: a product taught as a user would teach it, a station, and a display."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec.structs import replace

from edge.bus.publisher import Publisher
from edge.capture.sim.line import SimulatedLine
from edge.config import Config, SimConfig, StationConfig, with_options
from edge.config.display import DisplayConfig
from edge.decoding import encode
from edge.errors import EdgeError
from edge.nodes.display.login import set_password
from edge.nodes.display.node import Note, Served, run_display
from edge.nodes.display.teaching import Teaching
from edge.nodes.display.teaching.records import Mark
from edge.station.choices import Choices
from edge.station.clock import Clock
from edge.station.shelf import Shelf, load_for_station
from edge.station.station import Station

TEACHING_BOARDS, PILE_BOARDS = 36, 12
_PRODUCT = "Boards"
_LINE = SimConfig(scene="boards", seed=2, defective_share=0.3, fps=10)
_TEACHING_LINE = replace(_LINE, seed=1, defective_share=0.7)


def serve_demo(port: int | None, stop: Event, note: Note, on_ready: Callable[[str, str], None]) -> None:
    """Until `stop` is set. `on_ready` gets the page's address and its password."""
    password, publisher = secrets.token_hex(4), Publisher("tcp://127.0.0.1:*")
    settings = with_options(DisplayConfig(stations=(publisher.endpoint,), budget_mb=200), port=port)
    with TemporaryDirectory(prefix="edge-demo-") as folder, ThreadPoolExecutor(1) as thread:
        running: list[Future[None]] = []

        def run_line(served: Served) -> None:
            try:
                if recipe := _teach(served.display.teaching, stop, note):
                    station = _station(recipe, Path(folder), publisher, stop)
                    on_ready(served.url, password)
                    station.run()
            finally:
                stop.set()

        def start_line(served: Served) -> None:
            running.append(thread.submit(run_line, served))

        set_password(Path(folder), password)
        try:
            run_display(settings, Path(folder), None, stop, lambda news: None, start_line)
        finally:
            stop.set()
        running[0].result()


def _teach(teaching: Teaching, stop: Event, note: Note) -> Path | None:
    """The recipe, unless it is stopped first. Some boards stay in the pile, to try naming on."""
    line = SimulatedLine(_TEACHING_LINE)
    teaching.create(_PRODUCT, "boards")
    for number in range(TEACHING_BOARDS + PILE_BOARDS):
        if stop.is_set():
            return None
        board = line.board(number)
        file = encode(board.picture.read(), "png", line.mm_per_pixel)
        (picture,) = teaching.add_upload(_PRODUCT, f"board {number}", file).pictures
        if number < TEACHING_BOARDS:
            teaching.mark(_PRODUCT, picture, [Mark(defect.box, defect.label) for defect in board.defects])
    job = teaching.start_training(_PRODUCT)
    while job.state == "running" and not stop.wait(0.1):
        before, job = job, teaching.job() or job
        if job.stage != before.stage:
            note(f"  {job.stage}")
    if stop.is_set():
        teaching.cancel()
        return None
    if job.lesson is None:
        raise EdgeError(f"the demo could not be taught: {job.error or 'it was cancelled'}")
    return teaching.recipe_path(_PRODUCT, job.lesson.name)


def _station(recipe: Path, data: Path, publisher: Publisher, stop: Event) -> Station:
    config = Config(station=StationConfig(name="demo", recipe=str(recipe)), sim=_LINE)
    line = SimulatedLine(_LINE)
    inspector, shelf = load_for_station(str(recipe), config, line), Shelf(config, line, Choices(config, data))
    return Station(config, line, inspector, publisher, stop, Clock(), shelf=shelf)
