"""A belt that runs from left to right under a camera."""

import math
import time
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import structs
from numpy.random import default_rng

from edge.capture.sim.beans import KINDS, Oval, paint_seed
from edge.capture.sim.belt import Board
from edge.capture.sim.boards import Boards
from edge.capture.sim.drive import motion
from edge.capture.sim.optics import Optics, overlap
from edge.capture.sim.scene import Scene, TruePart
from edge.capture.sim.seeds import Seeds
from edge.capture.source import Frame, Source
from edge.config import SimConfig
from edge.messages import Box
from edge.picture import Picture

_EXAMPLE_MARGIN = 0.2  # of a seed's length


class SimulatedLine(Source):
    """Every frame, and the truth about it, follows from the settings and the time alone."""

    moving = True

    def __init__(
        self, config: SimConfig, now: Callable[[], float] = time.monotonic, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.origin, self.fps = "simulated", None  # it keeps its own pace, as a camera does
        self.mm_per_pixel = config.mm_per_pixel
        self.epoch_s = config.epoch_s  # the clock's reading at t = 0; if not set, `frames` sets it
        self._config, self._now, self._sleep = config, now, sleep
        self._optics, self._boards = Optics(config), Boards(config)
        self._scene: Scene = Seeds(config) if config.scene == "seeds" else self._boards

    def travel_mm(self, t_s: float) -> float:
        return motion(self._config, t_s)[0]

    def parts(self, from_mm: float, to_mm: float) -> list[TruePart]:
        """The parts that reach into this stretch of travel, by their numbers. With a limit, it may be endless."""
        return [part for part in self._scene.parts(from_mm, to_mm) if from_mm <= part.trail_mm and part.lead_mm < to_mm]

    def frame_at(self, t_s: float) -> Picture:
        """The frame whose middle row is exposed at this time."""
        travel_mm, speed_mm_s = motion(self._config, t_s)
        sprites = self._scene.sprites(travel_mm - self._optics.reach_mm, travel_mm + self._optics.reach_mm)
        picture = Picture.from_bgr(self._optics.expose(sprites, travel_mm, speed_mm_s), "sim", self.mm_per_pixel)
        picture.captured_s = (self.epoch_s or 0) + t_s
        return picture

    def frames(self) -> Iterator[Frame]:
        """In real time: each once its moment has come, and none that a newer one has replaced."""
        config = self._config
        self._scene.prepare()
        self.frame_at(0)
        epoch_s = self.epoch_s = self._now() if config.epoch_s is None else config.epoch_s
        # Well out of view, so that whoever follows the last part sees bare belt behind it.
        end_mm = self._scene.end_mm(config.parts) + 1.5 * self._optics.reach_mm if config.parts else math.inf
        number, t_s = -1, 0.0
        while self.travel_mm(t_s) < end_mm:
            number = max(number + 1, math.floor((self._now() - epoch_s) * config.fps))
            t_s = number / config.fps
            picture = self.frame_at(t_s)  # ahead of its time, so that drawing it does not count as latency
            self._sleep(max(epoch_s + t_s - self._now(), 0))
            yield picture

    def seed_examples(self, count: int) -> list[tuple[Picture, str]]:
        """Single seeds to teach with, of each kind in turn. None of them is on the belt."""
        config, examples = self._config, []
        margin_px = math.ceil(_EXAMPLE_MARGIN * config.seed_length_mm / config.mm_per_pixel)
        for number in range(count):
            rng, kind = default_rng((config.seed, 10, number)), KINDS[number % len(KINDS)]
            sprite = paint_seed(rng, kind, Oval.draw(rng, config.seed_length_mm), config)
            bgr = self._optics.close_up(sprite, margin_px, (rng.random(), rng.random()))
            examples.append((Picture.from_bgr(bgr, f"sim seed {number}", self.mm_per_pixel), kind))
        return examples

    def board(self, number: int) -> Board:
        """A marked frame to teach with: this board alone and without skew, around a defect if it has one."""
        boards, optics = self._boards, self._optics
        plan = boards.plan(number)
        place = next((place for place, labels in enumerate(plan.labels) if labels), number % len(plan.labels))
        travel_mm = plan.lead_mm + (place + 0.5) * boards.piece_mm
        pieces = list(boards.pieces(number, travel_mm - optics.reach_mm, travel_mm + optics.reach_mm))
        bgr = optics.expose([piece.laid for piece in pieces], travel_mm, self._config.speed_mm_s, skewed=False)
        mask, defects = np.zeros(bgr.shape[:2], np.uint8), []
        for piece in pieces:
            x, y = optics.corner(piece.laid, travel_mm)
            there, own = overlap(mask, piece.mask, x, y)
            mask[there] = piece.mask[own]
            for defect in piece.defects:
                if (box := self._in_view(x + defect.box[0], y + defect.box[1], *defect.box[2:]))[2] > 0:
                    defects.append(structs.replace(defect, box=box))
        # The last piece is the leftmost.
        box = self._in_view(x, y, sum(piece.mask.shape[1] for piece in pieces), plan.rows)
        return Board(Picture.from_bgr(bgr, "sim", self.mm_per_pixel), box, mask, defects)

    def _in_view(self, x: int, y: int, width: int, height: int) -> Box:
        return max(x, 0), y, min(x + width, self._config.width_px) - max(x, 0), height
