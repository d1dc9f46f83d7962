"""The calibration profile: what `edge calibrate` measured, as a JSON file that people can read."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from edge.arrays import Array
from edge.config.camera import CameraConfig
from edge.errors import EdgeError
from edge.files import printable, write_atomically

FORMAT = 1
LEAST_GAIN, MOST_GAIN = 0.1, 8.0
_MOST_BYTES = 4_000_000
_CURE = "make a profile with `edge calibrate`"
_Side = Annotated[int, Meta(ge=1, le=100_000)]
_Number = Annotated[float, Meta(ge=-1e7, le=1e7)]
_Gain = Annotated[float, Meta(ge=LEAST_GAIN, le=MOST_GAIN)]
_Triple = tuple[_Number, _Number, _Number]
_Row = Annotated[tuple[tuple[_Gain, _Gain, _Gain], ...], Meta(min_length=1, max_length=256)]


class Lens(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """From the picture to the target's plane: the distortion is undone, then the tilt."""

    centre_px: tuple[_Number, _Number]  # of the distortion
    radius_px: Annotated[float, Meta(ge=1, le=1e6)]  # the unit of r: half the picture's diagonal
    radial: _Triple  # a point is divided by 1 + a r^2 + b r^4 + c r^6
    tangential: tuple[_Number, _Number]
    plane: tuple[_Triple, _Triple, _Triple]  # the homography from straightened points to mm

    def straightened(self, points: Array) -> Array:
        """[n, 2] pixels as a lens without distortion would show them, in units of `radius_px` from its centre."""
        x, y = ((np.asarray(points, np.float64) - self.centre_px) / self.radius_px).T
        (a, b, c), (p, q), r2 = self.radial, self.tangential, x * x + y * y
        stretch = 1 / (1 + r2 * (a + r2 * (b + r2 * c)))
        x, y, r2 = x * stretch, y * stretch, r2 * stretch * stretch
        lean = 1 + 2 * (p * y + q * x)
        return np.stack([x * lean + q * r2, y * lean + p * r2], axis=1)

    def to_mm(self, points: Array) -> Array:
        """[n, 2] pixels as mm on the target's plane from the picture's middle, with axes along the picture's."""
        plane = np.array(self.plane)
        mapped = self.straightened(points) @ plane[:, :2].T + plane[:, 2]
        return mapped[:, :2] / mapped[:, 2:]

    def mm2_per_pixel(self, points: Array) -> Array:
        """[n]: the area that a pixel at each of [n, 2] points covers. Negative where the picture would fold over."""
        across, down = (self.to_mm(points + step) - self.to_mm(points - step) for step in np.eye(2) / 2)
        return across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Without a target, only the light is known."""

    format: Annotated[int, Meta(ge=1)] = FORMAT
    size: tuple[_Side, _Side]  # width and height of the pictures that it is for
    mm_per_pixel: Annotated[float, Meta(ge=0.0001, le=1000)] | None = None  # at the picture's middle
    focus_score: Annotated[float, Meta(ge=0, le=100)] | None = None  # 100 / the width of the target's edges in pixels
    camera: CameraConfig = CameraConfig()  # what to lock
    lens: Lens | None = None
    light: Annotated[tuple[_Row, ...], Meta(min_length=1, max_length=256)] = (((1.0, 1.0, 1.0),),)  # see `gains`

    def __post_init__(self) -> None:
        if len({len(row) for row in self.light}) != 1:
            raise ValueError("the rows of light differ in length")
        if self.lens:
            with np.errstate(all="ignore"):
                areas = self.lens.mm2_per_pixel(grid_over(self.size, 17))
            if not (np.isfinite(areas).all() and areas.min() > areas.max() / 100 > 0):
                raise ValueError("its lens folds the picture over")

    @property
    def gains(self) -> Array:
        """float32 [rows, columns, 3]: BGR multipliers at the centres of cells that tile the picture."""
        return np.array(self.light, np.float32)


class _Versioned(Struct):
    format: int


def grid_over(size: tuple[int, int], count: int) -> Array:
    """[count * count, 2] points, row by row, from edge to edge of a picture."""
    return np.stack(np.meshgrid(*(np.linspace(0, side, count) for side in size)), axis=2).reshape(-1, 2)


def read_profile(path: str | Path) -> Profile:
    name = printable(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise EdgeError(f"{name}: is over {_MOST_BYTES // 10**6} MB, so it is no calibration profile; {_CURE}")
        text = content.decode("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Versioned).format) > FORMAT:
            raise EdgeError(f"{name}: has format {found}, and this release reads {FORMAT}; upgrade edge, or {_CURE}")
        return msgspec.json.decode(text, type=Profile)
    except OSError as error:
        raise EdgeError(f"{name}: {error.strerror}; {_CURE}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise EdgeError(f"{name}: is not a calibration profile ({error}); {_CURE}") from error


def save_profile(profile: Profile, path: str | Path) -> None:
    text = msgspec.json.format(msgspec.json.encode(profile), indent=2).decode()
    # A list of numbers takes one line, and so does a row of the light.
    text = re.sub(r"\[[^][{]*\]", lambda numbers: "".join(numbers[0].split()), text)
    write_atomically(path, (re.sub(r"\],\n {6}\[(?=[^\n]*\n)", "], [", text) + "\n").encode())
