"""How far the light and the focus are from the stored look of the belt."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.config.calibration import CalibrationConfig
from edge.vision.belt_look import LEAST_PATCHES, BeltLook, logs
from edge.vision.probe import COLUMNS, ROWS, Probe, at_patches

_LIGHT_LOOKS, _EDGE_LOOKS, _LEAST_EDGE_LOOKS = 4, 8, 3
# In logs against the stored look. What is brighter, of another hue or rougher than this is load, not belt.
_BRIGHTEST, _STRANGEST_HUE, _ROUGHEST = 0.9, 0.8, 1.8
_BLACK = -1.5  # so dark that it has no hue
_SAME = 0.1
_RECOGNISED = 0.25
_CALMING = 0.85  # of a threshold: what has passed it stays past until it is under this
_HOW_MUCH = {1: "somewhat", 2: "much"}
_EDGE_AND_SHADOW = np.ones((11, 11), np.uint8)
_ZONES = [np.s_[:, :2], np.s_[:, 2:4], np.s_[:, 4:], np.s_[:1], np.s_[-1:], np.s_[1:-1]]
_ZONES += [np.s_[rows, columns] for rows in (np.s_[:2], np.s_[2:]) for columns in (np.s_[:3], np.s_[3:])]


class Finding(NamedTuple):
    share: float  # of its limit
    words: str  # with a place for how much. No figure, or a log would get a line for every look


class Drift:
    def __init__(self, look: BeltLook, limits: CalibrationConfig) -> None:
        self.warnings: tuple[str, ...] = ()
        self.doubt: str | None = None
        self._limits = limits
        patches = np.array([patch or (np.nan,) * 4 for patch in look.patches]).reshape(ROWS, COLUMNS, 4)
        self._logs, self._roughness = logs(patches[..., :3]), patches[..., 3]
        colour = np.nanmedian(patches[..., :3], axis=(0, 1)) + 1
        self._strengths = colour / colour.max()  # a green belt says little about the light's red
        grey = patches[..., :3].mean(axis=2)
        self._grey = np.nan_to_num(grey, nan=np.nanmedian(grey)).astype(np.float32)
        self._widths = look.edge_widths
        self._offsets: deque[Array] = deque(maxlen=_LIGHT_LOOKS)  # [ROWS, COLUMNS, 3], NaN under the load
        self._edges: list[deque[float]] = [deque(maxlen=_EDGE_LOOKS) for _ in range(2)]
        self._before: Probe | None = None
        self._offset = np.zeros(3)  # of the belt as a whole, when it was last seen
        self._plain_load: Array | None = None  # the offset of a load in view that could be belt in another light
        self._findings: dict[str, Finding] = {}
        self._grades: dict[str, int] = {}  # 1 warns, 2 doubts

    def see(self, probe: Probe, small: Callable[[], Array]) -> None:
        """Where it shows no belt or no edge, what was found before stands. `small` is seldom called."""
        self._offsets.append(self._belt_offsets(probe, small))
        self._judge_light()
        if self._before:
            self._judge_focus(probe.edge_widths(self._before, self._grey * np.float32(np.exp(self._offset.mean()))))
        self._before = probe
        for kind, (share, _) in self._findings.items():
            was = self._grades.get(kind, 0)
            self._grades[kind] = sum(share > grade / 2 * (_CALMING if was >= grade else 1) for grade in (1, 2))
        told = {
            self._findings[kind].words.format(_HOW_MUCH[grade]): grade for kind, grade in self._grades.items() if grade
        }
        self.warnings, self.doubt = tuple(told), next((words for words, grade in told.items() if grade == 2), None)

    def recognises(self, colours: Array) -> bool:
        """Whether BGR [ROWS, COLUMNS, 3], before any light correction, is this belt in the present light."""
        return bool(np.abs(np.nanmedian(logs(colours) - self._logs, axis=(0, 1)) - self._offset).max() < _RECOGNISED)

    def _belt_offsets(self, probe: Probe, small: Callable[[], Array]) -> Array:
        offsets = logs(probe.colours) - self._logs
        level = offsets.mean(axis=2)
        smooth = probe.roughness < _ROUGHEST * self._roughness * np.exp(level.clip(0, _BRIGHTEST)) + 0.5
        belt = smooth & (level < _BRIGHTEST) & ((np.ptp(offsets, axis=2) < _STRANGEST_HUE) | (level < _BLACK))
        # A grained load is smooth in a few patches by chance.
        alike = np.abs(offsets[:, :, None, None] - offsets).max(axis=4) < 2 * _SAME
        away = np.abs(offsets).max(axis=2)
        belt &= (away < _SAME) | ((alike & smooth).sum(axis=(2, 3)) > (alike & ~smooth).sum(axis=(2, 3)))
        right, odd = belt & (away < _SAME), belt & (away > 2 * _SAME)
        if right.any():
            # Light changes smoothly from place to place, and a plain load has an edge.
            fenced = odd & _bordering(small(), right) if odd.sum() > 1 else np.zeros_like(odd)
            self._plain_load = np.median(offsets[fenced], axis=0) if fenced.any() else None
            belt &= ~fenced
        elif self._plain_load is not None:
            belt &= np.abs(offsets - self._plain_load).max(axis=2) > 2 * _SAME
        return np.where(belt[..., None], offsets, np.nan)

    def _judge_light(self) -> None:
        # A load can only hide the belt, so each patch is believed where it came nearest to the stored look.
        recent = np.array(self._offsets)
        nearest = np.nan_to_num(np.abs(recent).max(axis=3), nan=np.inf).argmin(axis=0)
        alike = np.abs(recent - np.take_along_axis(recent, nearest[None, ..., None], 0)).max(axis=3) < _SAME
        if (seen := alike.any(axis=0)).sum() < LEAST_PATCHES:
            return
        offsets = np.where(alike[..., None], recent, 0).sum(axis=0) / np.maximum(alike.sum(axis=0), 1)[..., None]
        self._offset = np.sort(offsets[seen], axis=0)[seen.sum() // 2]
        whole, levels = float(self._offset.mean()), offsets.mean(axis=2)
        zones = [sorted(levels[zone][seen[zone]].tolist(), key=abs) for zone in _ZONES]
        worst = max([whole, *(zone[(len(zone) - 1) // 2] for zone in zones if len(zone) >= LEAST_PATCHES)], key=abs)
        even = abs(worst - whole) < _SAME
        change = 100 * math.expm1(whole if even else worst)
        self._findings["light"] = Finding(
            abs(change) / self._limits.light_limit_percent,
            f"{'the' if even else 'part of the'} picture is {{}} "
            f"{'darker' if change < 0 else 'brighter'} than after calibration; "
            "check the lamps, and clean the lens and the belt",
        )
        cast = (self._offset - np.average(self._offset, weights=self._strengths)) * self._strengths
        shift = 100 * math.expm1(np.ptp(cast)) if whole > _BLACK else 0
        self._findings["colour"] = Finding(
            shift / self._limits.colour_limit_percent,
            "the light's colour has shifted {} since calibration; check the lamps, and keep daylight out",
        )

    def _judge_focus(self, widths: Array) -> None:
        growths = []
        for edges, width, learnt in zip(self._edges, widths.tolist(), self._widths, strict=True):
            if learnt and not math.isnan(width):
                edges.append(width / learnt)
            elif edges and not np.isnan(widths).all():
                edges.popleft()  # or a product with no edges this way would keep the last one's for ever
            if len(edges) >= _LEAST_EDGE_LOOKS:
                growths.append(sorted(edges)[len(edges) // 4])
        if growths:  # the belt's motion blurs one way, and a lens both
            growth = 100 * (min(growths) - 1)
            self._findings["focus"] = Finding(
                growth / self._limits.blur_limit_percent,
                "edges are {} softer than after calibration; clean the lens, and check the focus",
            )


def _bordering(small: Array, patches: Array) -> Array:
    """The patches on an edge, or just across one from the surface that these lie on."""
    steps = cv2.morphologyEx(logs(small.astype(np.float32) + 8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    surfaces = cv2.connectedComponents((steps.max(axis=2) < 1.5 * _SAME).view(np.uint8), connectivity=4)[1]
    under = at_patches(surfaces)
    own = np.isin(surfaces, under[patches & (under > 0)])
    beside = (cv2.dilate(own.view(np.uint8), _EDGE_AND_SHADOW) > 0) & ~own
    return np.isin(under, surfaces[beside])
