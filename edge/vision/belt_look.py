"""How the bare belt and the parts' edges looked after a calibration: learning that, and keeping it."""

from collections import deque
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import msgspec
import numpy as np
from msgspec import Meta, Struct

from edge.arrays import Array
from edge.errors import EdgeError
from edge.files import printable, write_atomically
from edge.vision.bare_belt import BareBelt
from edge.vision.probe import COLUMNS, ROWS, Probe, at_patches

FORMAT = 1
LEAST_PATCHES = 4
_MOST_BYTES = 100_000
_CURE = "delete it while the light and the focus are right, and the station learns it again"
_ENOUGH_LOOKS, _MOST_LOOKS = 16, 100
_LEAST_LOOKS = 3  # of a surface, a patch or an edge
_LEAST_MOVED = 0.0005  # of the picture
_SAME_SURFACE = 0.15
_Level = Annotated[float, Meta(ge=0, le=255)]
_Width = Annotated[float, Meta(ge=1, le=100)]
_Patch = tuple[_Level, _Level, _Level, _Level]


class BeltLook(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    learnt_under: str  # a digest of the profile and the region
    # Row by row: blue, green, red and roughness, before any light correction. None where no bare belt was seen.
    patches: Annotated[tuple[_Patch | None, ...], Meta(min_length=ROWS * COLUMNS, max_length=ROWS * COLUMNS)]
    edge_widths: tuple[_Width | None, _Width | None]  # across and down

    def __post_init__(self) -> None:
        if sum(patch is not None for patch in self.patches) < LEAST_PATCHES:
            raise ValueError("it holds too little belt")


class _Stamp(Struct):
    format: int
    learnt_under: str = ""


def read_look(path: Path, learnt_under: str) -> BeltLook | None:
    """None if there is none for this calibration. A damaged one is an error, lest a fault be learnt as the norm."""
    name = printable(path)
    try:
        with path.open("rb") as file:
            text = file.read(_MOST_BYTES).decode("utf-8-sig")
        if (stamp := msgspec.json.decode(text, type=_Stamp)).format != FORMAT:
            raise EdgeError(f"{name}: has format {stamp.format}, and this release reads {FORMAT}; {_CURE}")
        return msgspec.json.decode(text, type=BeltLook) if stamp.learnt_under == learnt_under else None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise EdgeError(f"{name}: {error.strerror}; let the station's user read it") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise EdgeError(f"{name}: is not the stored look of a belt ({error}); {_CURE}") from error


def save_look(look: BeltLook, path: Path) -> None:
    write_atomically(path, msgspec.json.encode(look) + b"\n")


def logs(colours: Array) -> Array:
    """Of BGR, so that a change of light is a difference. A nearly black channel, which is mostly noise, counts less."""
    return np.asarray(np.log(colours + 0.1 * colours.mean(axis=-1, keepdims=True) + 0.5))


class _Lesson(NamedTuple):
    colour: Array  # the `logs` of what was taken for the belt
    noise: float
    patches: Array  # [ROWS, COLUMNS, 4], NaN under the load
    edge_widths: Array


class Learner:
    """Learns only from a surface on which things move: a lens cap, the target or an idle line teach it nothing."""

    def __init__(self, learnt_under: str) -> None:
        self._learnt_under = learnt_under
        self._lessons: deque[_Lesson] = deque(maxlen=_MOST_LOOKS)
        self._before: tuple[Array, Probe] | None = None

    @property
    def is_stuck(self) -> bool:
        return len(self._lessons) == _MOST_LOOKS

    def learn(self, small: Array, probe: Probe) -> BeltLook | None:
        """The look, once enough has been seen."""
        before, self._before = self._before, (small, probe)
        if before is None or (change := cv2.absdiff(small, before[0]).max(axis=2)).max() < 16:
            return None
        belt = BareBelt.found_in(small)
        load = belt.contrast(small) > belt.least_contrast
        if (load & (change > 2 * belt.least_contrast)).mean() < _LEAST_MOVED:
            return None
        hidden = load if belt.area is None else load | (belt.area == 0)
        berth = np.ones((max(small.shape) // 28 + 1,) * 2, np.uint8)
        bare = at_patches(cv2.dilate(hidden.view(np.uint8), berth)) == 0
        patches = np.where(bare[..., None], np.dstack([probe.colours, probe.roughness]), np.nan)
        colours = at_patches(belt.colours(small.shape[1::-1])).astype(np.float32)
        widths = probe.edge_widths(before[1], colours.mean(axis=2))
        self._lessons.append(_Lesson(logs(np.median(colours, axis=(0, 1))), belt.noise, patches, widths))
        return self._look()

    def _look(self) -> BeltLook | None:
        colours = np.array([lesson.colour for lesson in self._lessons])
        alike = np.abs(colours[:, None] - colours).max(axis=2) < _SAME_SURFACE
        noises = np.array([lesson.noise for lesson in self._lessons])
        # A board that fills the view is taken for the belt too, but the true belt is the plainer surface.
        plainest = min(alike, key=lambda same: np.median(noises[same]) if same.sum() >= _LEAST_LOOKS else np.inf)
        lessons = [lesson for lesson, same in zip(self._lessons, plainest, strict=True) if same]
        if len(lessons) < _ENOUGH_LOOKS:
            return None
        by_patch = np.stack([lesson.patches.reshape(-1, 4) for lesson in lessons], axis=1)
        patches = [_typical(seen, 0.5) for seen in by_patch]
        widths = [_typical(seen, 0.25) for seen in np.array([lesson.edge_widths for lesson in lessons]).T]
        awaits_edges = widths == [None, None] and len(self._lessons) < _MOST_LOOKS
        if awaits_edges or sum(patch is not None for patch in patches) < LEAST_PATCHES:
            return None
        fields = {"learnt_under": self._learnt_under, "patches": patches, "edge_widths": widths}
        return msgspec.convert(fields, BeltLook)


def _typical(seen: Array, quantile: float) -> object:
    known = seen[~np.isnan(seen).reshape(len(seen), -1).any(axis=1)]
    return np.quantile(known, quantile, axis=0).round(2).tolist() if len(known) >= _LEAST_LOOKS else None
