"""The painter of seeds."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from edge.capture.sim.scene import DARK_GAIN, Sprite
from edge.capture.sim.textures import smooth_noise
from edge.config import SimConfig

KINDS = ("good", "cracked", "mouldy", "unripe")
LONGEST = 1.1  # times the usual length
_RIPE_BGR, _UNRIPE_BGR, _MOULD_BGR = np.array((140, 190, 222)), np.array((88, 178, 140)), np.array((72, 78, 66))


class Oval(NamedTuple):
    half_length_mm: float
    half_width_mm: float
    angle: float

    @classmethod
    def draw(cls, rng: Generator, usual_length_mm: float) -> Self:
        half_mm = usual_length_mm / 2 * rng.uniform(2 - LONGEST, LONGEST)
        return cls(half_mm, half_mm * rng.uniform(0.62, 0.72), rng.uniform(0, 2 * math.pi))

    @property
    def reach_mm(self) -> tuple[float, float]:
        """From its middle to the sides of its box, along the belt and across."""
        length, width, cos, sin = self.half_length_mm, self.half_width_mm, math.cos(self.angle), math.sin(self.angle)
        return math.hypot(length * cos, width * sin), math.hypot(length * sin, width * cos)

    def radius_mm(self, direction: float) -> float:
        turn = direction - self.angle
        return 1 / math.hypot(math.cos(turn) / self.half_length_mm, math.sin(turn) / self.half_width_mm)


def paint_seed(rng: Generator, kind: str, oval: Oval, config: SimConfig) -> Sprite:
    """A bean, in the middle of its sprite."""
    mm = config.mm_per_pixel
    columns, rows = (2 * math.ceil(reach / mm + 1) for reach in oval.reach_mm)
    y, x = ((np.arange(side, dtype=np.float32) + 0.5 - side / 2) * mm for side in (rows, columns))
    cos, sin = math.cos(oval.angle), math.sin(oval.angle)
    along = (x * cos + y[:, None] * sin) / oval.half_length_mm
    across = (y[:, None] * cos - x * sin) / oval.half_width_mm
    radius, half_width_px = np.hypot(along, across), oval.half_width_mm / mm

    shade = 0.72 + 0.28 * np.sqrt(np.clip(1 - radius**2, 0, 1))
    shade *= 1 + 0.025 * smooth_noise(rng, radius.shape, (half_width_px / 6,) * 2)
    shade *= 1 - 0.25 * np.exp(-((along / 0.22) ** 2) - ((across - 0.7) / 0.12) ** 2)  # the scar of its stalk
    colour = (_UNRIPE_BGR if kind == "unripe" else _RIPE_BGR) * rng.uniform(0.92, 1.06) * rng.uniform(0.97, 1.03, 3)
    if kind == "cracked":
        course = along - rng.uniform(-0.3, 0.3) - rng.uniform(-0.4, 0.4) * across - 0.06 * np.sin(7 * across)
        shade *= 1 - 0.6 * np.exp(-((course / 0.1) ** 2)) * np.clip(6 * (0.9 - radius), 0, 1)
    if kind == "mouldy":
        spread = np.hypot(along - rng.uniform(-0.3, 0.3), across - rng.uniform(-0.2, 0.2))
        spread += 0.12 * smooth_noise(rng, radius.shape, (half_width_px / 3,) * 2)
        mould = np.clip(5 * (rng.uniform(0.5, 0.7) - spread), 0, 0.85)[..., None]
        colour = colour * (1 - mould) + _MOULD_BGR * mould
    cover = np.clip((1 - radius) * half_width_px + 0.5, 0, 1)[..., None]
    bgr = colour * shade[..., None] * cover * (DARK_GAIN if config.dark_parts else 1)
    return Sprite(bgr.clip(0, 255).astype(np.uint8), np.rint(255 * (1 - cover)).astype(np.uint8).repeat(3, axis=2))
