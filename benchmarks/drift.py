"""False alarms and detection of drift, and what a profile adds to a frame's time.

python -m benchmarks.drift alarms [DATA]    # the simulator, and DATA/conveyor-video
python -m benchmarks.drift time
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import FRAME_HEIGHT, FRAME_WIDTH, machine, print_table, use_one_core
from edge.arrays import Array
from edge.capture.calibrated import Calibrated
from edge.capture.sim.line import SimulatedLine
from edge.capture.source import Frame, Source
from edge.capture.video import Video
from edge.config import Config, SimConfig
from edge.config.calibration import CalibrationConfig
from edge.inspection.inspector import Inspector, load_recipe
from edge.picture import Picture
from edge.station.tracker import Tracker
from edge.vision.profile import Lens, Profile

Change = Callable[[Array], Array]
LOADS = {
    "seeds": SimConfig(scene="seeds"),
    "few seeds": SimConfig(scene="seeds", seeds_in_view=1, seed=1),
    "crowded seeds": SimConfig(scene="seeds", seeds_in_view=120, seed=2),
    "dark seeds": SimConfig(scene="seeds", dark_parts=True, seed=3),
    "boards": SimConfig(scene="boards", seed=4),
    "long boards, stopping": SimConfig(scene="boards", board_length_mm=3000, stop_every_s=3, stop_for_s=2, seed=5),
    "fast boards": SimConfig(scene="boards", speed_mm_s=1500, dark_parts=True, seed=6),
}


def lit(gains: object) -> Change:
    return lambda bgr: cv2.convertScaleAbs(bgr * np.asarray(gains, np.float32))


FAULTS: dict[str, Change] = {
    "5% darker": lit(0.95),
    "18% darker": lit(0.82),
    "35% darker": lit(0.65),
    "90% darker": lit(0.1),
    "40% brighter": lit(1.4),
    "10% less blue": lit((0.9, 1, 1)),
    "25% less blue": lit((0.75, 1, 1)),
    "one of two lamps dead": lambda bgr: lit(np.linspace(0.95, 0.4, len(bgr))[:, None, None])(bgr),
    "blur, sigma 0.15% of the side": lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 0.0015 * max(bgr.shape)),
    "blur, sigma 0.4% of the side": lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 0.004 * max(bgr.shape)),
}


class Played(Source):
    moving = True

    def __init__(self, pixels: Iterable[Array]) -> None:
        self.origin, self.fps, self._pixels = "live", None, pixels

    def frames(self) -> Iterator[Frame]:
        return (Picture.from_bgr(bgr) for bgr in self._pixels)


def calibrated(pixels: Iterable[Array], profile: Profile, folder: str) -> Calibrated:
    return Calibrated(Played(pixels), profile, Config(calibration=CalibrationConfig(profile=f"{folder}/profile")))


def states(pixels: Iterable[Array], size: tuple[int, int], folder: str) -> list[int]:
    """For each frame of one run: 0 calm, 1 a warning, 2 a doubt."""
    source = calibrated(pixels, Profile(size=size), folder)
    return [bool(source.warnings) + bool(getattr(frame, "doubt", None)) for frame in source.frames()]


def simulated(config: SimConfig, count: int) -> list[Array]:
    line = SimulatedLine(config)
    return [line.frame_at(number / config.fps).read() for number in range(count)]


def noisy(clean: Iterable[Array], shape: tuple[int, ...]) -> Iterator[Array]:
    """The sensor's noise comes after the lens, so blur does not take it away."""
    rng = np.random.default_rng(0)
    noises = cycle([rng.normal(0, 2, shape).round().astype(np.int16) for _ in range(5)])
    return (cv2.add(bgr, noise, dtype=cv2.CV_8U) for bgr, noise in zip(clean, noises, strict=False))


def trial(name: str, taught: list[Array], others: Iterable[list[Array]]) -> None:
    shape, size = taught[0].shape, (taught[0].shape[1], taught[0].shape[0])
    with tempfile.TemporaryDirectory() as folder:
        calm = states(noisy(islice(cycle(taught), max(300, len(taught))), shape), size, folder)
        if not any(Path(folder).iterdir()):
            print(f"{name}: the belt was not learnt")
            return
        calm += states(noisy(chain(*others), shape), size, folder)
        print(f"\n{name}: of {len(calm)} sound frames, {calm.count(1)} had a warning and {calm.count(2)} a doubt")
        rows = []
        for fault, change in FAULTS.items():
            played = list(islice(cycle(taught), 40, 260))
            seen = states(noisy(chain(played[:30], map(change, played[30:130]), played[130:]), shape), size, folder)
            worst = max(seen)
            cured = len(seen) - next((back for back, state in enumerate(seen[::-1]) if state), 0) - 130
            times = (seen.index(worst) - 30, "never" if seen[-1] else max(cured, 0)) if worst else ("", "")
            rows.append((fault, ("calm", "warning", "unsure")[worst], *times))
        print_table(("fault", "answer", "frames until then", "frames from cure to calm"), rows)


def alarms(data: Path | None) -> None:
    loads = {name: simulated(config, 150) for name, config in LOADS.items()}
    for name in ("seeds", "boards"):
        trial(name, loads[name], loads.values())
    loads.clear()
    for path in sorted((data / "conveyor-video").glob("*.[mg][pi][4f]")) if data else ():
        pixels = [frame.read() for frame in islice(Video(str(path)).frames(), 400) if isinstance(frame, Picture)]
        trial(path.name, pixels, [pixels, pixels[::-1]])


def frame_times() -> None:
    use_one_core()
    sim = SimConfig(scene="boards", width_px=FRAME_WIDTH, height_px=FRAME_HEIGHT, fps=3)
    pixels, size, radius = simulated(sim, 18), (FRAME_WIDTH, FRAME_HEIGHT), 2600
    plane = ((radius * sim.mm_per_pixel, 0, 0), (0, radius * sim.mm_per_pixel, 0), (0, 0, 1))
    lens = Lens(centre_px=(2080, 1560), radius_px=radius, radial=(-0.03, 0, 0), tangential=(0, 0), plane=plane)
    profile = Profile(size=size, mm_per_pixel=sim.mm_per_pixel, lens=lens, light=(((1.02, 1.0, 1.01),) * 32,) * 24)
    recipe = load_recipe("softwood").recipe

    def run(source: Source, tracked: bool) -> float:
        inspector = Inspector(recipe, mm_per_pixel=sim.mm_per_pixel, profile=getattr(source, "profile", None))
        tracker, start_s = Tracker(Config().belt, source), time.process_time()
        for number, frame in enumerate(source.frames()):
            assert isinstance(frame, Picture)
            frame.mm_per_pixel = sim.mm_per_pixel
            for part in tracker.feed(frame, number / sim.fps).parts if tracked else ():
                inspector.inspect_views(part.views, part.shifts, part.box, part.doubt)
            if not tracked:
                inspector.inspect_part(frame)
        return 1000 * (time.process_time() - start_s) / 16

    with tempfile.TemporaryDirectory() as folder:
        for _ in calibrated(pixels * 8, profile, folder).frames():
            pass
        assert any(Path(folder).iterdir()), "the belt was not learnt"
        rows = []
        for tracked in (False, True):
            turns = [
                (run(Played(pixels[:16]), tracked), run(calibrated(pixels[:16], profile, folder), tracked))
                for _ in range(7)
            ]
            bare, full = np.min(turns, axis=0)
            rows.append(("tracked" if tracked else "frames", f"{bare:.1f}", f"{full:.1f}", f"{full / bare - 1:+.0%}"))
    print(machine())
    print_table(("parts", "CPU ms a frame", "with a profile", "added"), rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["time"]:
        frame_times()
    else:
        alarms(Path(sys.argv[2]) if sys.argv[2:] else None)
