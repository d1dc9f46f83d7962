"""Compiling every kernel ahead of its use, by doing a little of each kind of work with the real array layouts."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

import edge
from edge.arrays import Array
from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.config.belt import BeltConfig
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS
from edge.learn.anomaly import teach_anomaly
from edge.learn.dataset import Example
from edge.learn.locate import teach_locator
from edge.learn.marked import MarkedSet
from edge.learn.teach import teach_classifier
from edge.picture import Picture
from edge.station.tracked import Tracked
from edge.vision.white import white_corrected

_SHRINKS = (1, 1.5, 2, 3, 4, 5, 8, 17)
_PADDING_BYTES = 64
_TRACKED_FRAMES = 14


def compile_kernels(marked_boards: Callable[[SimulatedBelt, range], MarkedSet], tell: Callable[[str], None]) -> None:
    tell("reading frames")
    stills = SimulatedBelt(SimConfig(seed=1, defective_share=0.7))
    bgr = stills.board(0).picture.read()
    for picture in _as_cameras_give(bgr):
        for shrink in _SHRINKS:
            for box in (None, (0, 8, picture.size[0], 200), (33, 17, 201, 151)):
                picture.read(shrink, box)

    tell("classify")
    white_corrected(bgr)  # the methods use it only on a white background
    seeds = SimulatedLine(SimConfig(scene="seeds"))
    examples = [Example(*pair) for pair in seeds.seed_examples(32)]
    sorters = {name: Inspector(teach_classifier(examples, method=method).recipe) for name, method in METHODS.items()}
    tell("locate")
    locator = Inspector(teach_locator(marked_boards(stills, range(12))).recipe)
    tell("anomaly")
    clear = SimulatedBelt(SimConfig(defective_share=0))
    watcher = Inspector(teach_anomaly([clear.board(number).picture for number in range(12)]).recipe)
    for inspector in (*sorters.values(), locator, watcher):
        inspector.warm_up()
    for inspector in (sorters["default"], locator, watcher):
        inspector.inspect(bgr)

    tell("tracking")
    for line, inspector in ((seeds, sorters["default"]), (SimulatedLine(SimConfig(scene="boards")), locator)):
        tracked = Tracked(BeltConfig())
        work = [tracked.take(line.frame_at(at / 7), at / 7) for at in range(_TRACKED_FRAMES)]
        for orders, _ in (*work, tracked.finish()):
            for order in orders:
                order.verdict(inspector)

    tell("edge.glcm and edge.kmeans")
    for mask in (None, bgr[..., 1] > 60):
        edge.glcm(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), 8, [(0, 1)], mask)
        edge.kmeans(bgr, 3, mask)


def _as_cameras_give(bgr: Array) -> Iterator[Picture]:
    """numba compiles anew for an array that is padded, and for one that is read-only."""
    height, width = bgr.shape[:2]
    for padding in (0, _PADDING_BYTES):
        for writeable in (True, False):
            packed = np.pad(bgr, ((0, 0), (0, padding), (0, 0)))[:, :width]
            planar = np.full((height * 3 // 2, width + padding), 128, np.uint8)
            interleaved = np.full((height, 2 * width + padding), 128, np.uint8)
            packed.flags.writeable = planar.flags.writeable = interleaved.flags.writeable = writeable
            for light in (None, np.full((6, 8, 3), 1.1, np.float32)):
                for picture in (
                    Picture.from_bgr(packed),
                    Picture.from_yuv420(planar, (width, height), full_range=True),
                    Picture.from_yuyv(interleaved, (width, height), full_range=False),
                ):
                    picture.light = light
                    yield picture
