"""Follows the parts through a stream of frames, and returns each of them once."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.capture.calibrated import Calibrated
from edge.capture.source import Source
from edge.config.belt import BeltConfig
from edge.errors import EdgeError
from edge.inspection.merging import box_of_all, moved
from edge.messages import Box, Line, Place
from edge.picture import Picture
from edge.station.clearing import Clearing, Fence
from edge.station.linking import carried_on
from edge.station.lookout import Lookout
from edge.station.odometer import HEADINGS, Odometer, Reading
from edge.station.ruler import Ruler
from edge.station.tracks import MOVED_PX, Track, View
from edge.station.views import Passage, photograph
from edge.vision.blobs import SMALL_SIDE
from edge.vision.cutout import CUT_BY_RIM, Cutout, Scene
from edge.vision.gauge import Gauge

LOST = "lost from sight before all of it was seen"
_STILL_FRAMES = 3  # for so long, and
_STILL_TRAVEL = 0.1  # for this share of the picture's length, a fixed thing lets the belt run on beneath it
_WOBBLE_S = 1.0  # a fixed thing whose outline flickers has to stay for longer
_MOST_MISSED_FRAMES = 2
_MOST_GUESSED = 0.25  # of the picture's length, in a long part's travel
_BERTH = 0.02  # of the picture's length, between cleared belt and the rim or a part that is yet to be returned


@dataclass(frozen=True)
class Part:
    views: list[Cutout]
    shifts: list[tuple[int, int]]  # added to the coordinates of a view's frame, they give those of the part
    box: Box
    doubt: str | None
    place: Place | None


@dataclass(frozen=True)
class Seen:
    parts: list[Part] = field(default_factory=list)
    cleared: tuple[Line, Line] | None = None


class Tracker:
    def __init__(self, belt: BeltConfig, source: Source | None = None, after: "Tracker | None" = None) -> None:
        """A calibrated `source` lends its lens and the belt's look. `after` watched another region of this belt."""
        self._config, self._lookout_before = belt, after._lookout if after else None
        self._profile = source.profile if isinstance(source, Calibrated) else None
        self._recognises = source.recognises if isinstance(source, Calibrated) else lambda _: None
        self._lookout: Lookout | None = None
        self._odometer = Odometer(belt.direction)
        self._tracks: list[Track] = []
        self._clearing: Clearing | None = None
        self._ruler = Ruler((0, 0), (0, 0, 0, 0), 1, None, 0, None)
        self._bounds: Box = (0, 0, 1, 1)
        self._blinded = False

    def feed(self, frame: Picture, at_s: float) -> Seen:
        """The parts that are complete with this frame, and the belt that is clear."""
        try:
            size = frame.size
        except EdgeError:  # an MJPEG frame without its header is one that never came
            return Seen()
        parts = []
        if self._lookout is None or self._lookout.size != size:
            parts, self._blinded = self.flush().parts, self._lookout is not None
            self._lookout = Lookout(self._config, frame, self._recognises)
            self._odometer = Odometer(self._config.direction)
        readout_s, gauge = self._config.readout_ms / 1000, Gauge.of(self._profile, frame.size, frame.mm_per_pixel)
        self._ruler = Ruler(
            frame.size, self._lookout.region, self._lookout.shrink, frame.mm_per_pixel, readout_s, gauge
        )
        if (sight := self._lookout.look(frame)) is None:
            self._blinded = True
            if self._clearing is None and frame.mm_per_pixel:
                self._clearing = Clearing(Line(at_s, 0.0))
            return Seen(parts, self._clearing.hold() if self._clearing else None)

        scene, small, load = sight
        if self._lookout_before:  # a board may fill the new region, and be taken for the belt
            self._lookout.unproven = not self._lookout.sees_the_belt_of(self._lookout_before)
            self._lookout_before = None
        x, y, width, height = (
            (0, 0, *load.shape[::-1]) if scene.belt.area is None else cv2.boundingRect(scene.belt.area)
        )
        self._bounds = (x, y, width, height)
        if self._clearing is None and frame.mm_per_pixel:
            self._clearing = Clearing(self._inside_rims(at_s)[1])
        heading = self._odometer.heading
        reading = self._odometer.advance(small, load, at_s)
        if reading is Reading.GAP:
            # Any link across a gap is a guess, and a wrong one would give a new part the verdict of an old one.
            parts += self._given_up(LOST)
        if reading is Reading.GAP or self._blinded or heading not in (None, self._odometer.heading):
            self._spoil(at_s)
            for track in self._tracks:
                if reading is not Reading.MEASURED and track.views and not track.whole:
                    track.doubt = LOST
        self._blinded = False
        parts += self._follow(scene, load.shape, at_s, reading)
        if self._lookout.unproven:
            self._lookout.unproven = all(part.doubt for part in parts)
            self._spoil(at_s)
        if frame.doubt:
            self._spoil(at_s)
        return Seen(parts, self._clear(at_s))

    def flush(self) -> Seen:
        """The source has ended: the parts that are still in view."""
        return Seen(self._given_up(CUT_BY_RIM))

    @property
    def travel_px(self) -> float:
        """How far downstream the belt has run, in the frame's pixels."""
        heading = self._odometer.heading
        return heading.of(self._odometer.travel) * self._ruler.shrink if heading else 0.0

    def gap_px(self, region: Box) -> float:
        """The belt between that region and its own, if that lies wholly upstream."""
        heading = self._odometer.heading
        return max(heading.span(self._ruler.region)[0] - heading.span(region)[1], 0) if heading else 0

    def answered_boxes(self) -> list[Box]:
        """Where the last frame showed whole parts that have been returned, or that `flush` returns in full."""
        answered = (track for track in self._tracks if track.done or (track.whole and track.moved))
        whole = (track.last.blob for track in answered if not track.missed_frames and not track.last.blob.at_rim)
        return [self._in_frame(blob.box) for blob in whole if not blob.crumb]

    def take_as_answered(self, boxes: list[Box]) -> None:
        """The parts that the last frame showed in just these places need no verdict."""
        leeway_px = 3 * -(-max(self._ruler.size) // SMALL_SIDE)
        answered = np.array(boxes).reshape(-1, 4)
        for track in self._tracks:
            offsets = answered - self._in_frame(track.last.blob.box)
            if not track.last.blob.at_rim and (np.abs(offsets).max(axis=1) <= leeway_px).any():
                track.done, track.moved, track.views, track.glimpse = True, True, [], None

    def _in_frame(self, box: Box) -> Box:
        x, y, width, height = (px * self._ruler.shrink for px in box)
        return moved((x, y, width, height), *self._ruler.region[:2])

    def _given_up(self, doubt: str) -> list[Part]:
        """Forget every track, and return those that still wait; with `doubt`, unless they were seen whole."""
        tracks, self._tracks = self._tracks, []
        waiting = [track for track in tracks if track.shown and (track.moved or self._has_just_entered(track))]
        return [self._part(track, None if track.whole else doubt) for track in waiting]

    @property
    def _passage(self) -> Passage | None:
        return self._odometer.heading and Passage(self._odometer.heading, self._bounds)

    def _follow(self, scene: Scene, shape: tuple[int, ...], at_s: float, reading: Reading) -> list[Part]:
        travel, passage, blobs = self._odometer.travel, self._passage, list(scene.blobs)
        boxes = np.array([blob.box for blob in blobs]).reshape(-1, 4)
        for track in self._tracks:
            track.note_stillness(boxes, travel, self._bounds)
        self._tracks, unseen = carried_on(self._tracks, blobs, at_s, travel, shape, self._bounds)

        parts = []
        step_px = float(np.abs(self._odometer.step).max())
        for track in [track for track in self._tracks if not track.done]:
            if passage and not track.still_frames:
                track.note_motion(passage.heading, self._bounds)
            if self._is_fixed(track):
                self._tracks.remove(track)
                continue
            if track.still_frames:
                continue
            if (blob := track.last.blob).crumb and not track.views:
                # At the upstream rim, it may yet be the tip of a part.
                track.done = not blob.at_rim or (passage is not None and passage.behind(blob.box) > MOVED_PX)
                continue
            if passage and track.views and not track.whole and reading is Reading.GUESSED:
                track.guessed_px += max(step_px, 1)
                if track.guessed_px > _MOST_GUESSED * passage.length:
                    track.doubt = LOST
            complete = photograph(track, scene, passage, step_px)
            if not track.views:  # it may be the last that is seen of it
                track.glimpse = View(scene.cut(track.last.blob), track.last)
            if complete and track.moved:
                parts.append(self._part(track, None))
        for track in unseen:
            parts += self._miss(track, at_s)
        return parts

    def _is_fixed(self, track: Track) -> bool:
        passed = np.abs(track.last.travel - track.first.travel).max() / max(self._bounds[2:])
        stays = track.still_frames >= _STILL_FRAMES and passed > _STILL_TRAVEL
        wobbles = not track.moved and track.first.at_s < track.last.at_s - _WOBBLE_S and passed > 3 * _STILL_TRAVEL
        return (stays or wobbles) and self._lookout is not None and self._lookout.overlook(track.last.blob)

    def _miss(self, track: Track, at_s: float) -> list[Part]:
        """A track without a blob has left the picture, or is hidden for a moment, or is lost."""
        passage, box = self._passage, track.last.blob.box
        drift = passage.heading.of(track.drift(self._odometer.travel)) if passage else 0
        left = passage is not None and passage.behind(box) + drift >= passage.length - MOVED_PX
        track.missed_frames += 1
        if not left and track.missed_frames <= _MOST_MISSED_FRAMES:
            self._tracks.append(track)
        elif track.shown:
            if not left:
                self._spoil(at_s)
            if track.moved or left:
                return [self._part(track, None if track.whole else CUT_BY_RIM if left else LOST)]
        return []

    def _has_just_entered(self, track: Track) -> bool:
        passage = self._passage
        if passage is None or track.still_frames or track.missed_frames:
            return False
        return passage.behind(track.last.blob.box) < passage.heading.of(self._odometer.step)

    def _part(self, track: Track, doubt: str | None) -> Part:
        views = track.shown
        travels = [(views[0].sighting.travel - view.sighting.travel) * self._ruler.shrink for view in views]
        shifts = [(round(dx), round(dy)) for dx, dy in np.array(travels).tolist()]
        box = box_of_all([moved(view.cutout.box, *shift) for view, shift in zip(views, shifts, strict=True)])
        heading = self._odometer.heading
        place = heading and self._ruler.place(heading, views, shifts)
        if track.doubt == LOST:  # so its length is not known either
            self._spoil(track.last.at_s)
        doubt = track.doubt or doubt or views[0].cutout.doubt
        track.done, track.views, track.glimpse = True, [], None
        return Part([view.cutout for view in views], shifts, box, doubt, place)

    def _spoil(self, at_s: float) -> None:
        if self._clearing:
            self._clearing.spoil(at_s)

    def _inside_rims(self, at_s: float) -> tuple[Line, Line]:
        """A little inside the upstream and the downstream rim, in every direction that is still possible."""
        upstream, downstream = [], []
        for heading in [self._odometer.heading] if self._odometer.heading else HEADINGS.values():
            first, last = heading.span(self._bounds)
            upstream.append(self._ruler.line(heading, first + _BERTH * (last - first), at_s))
            downstream.append(self._ruler.line(heading, last - _BERTH * (last - first), at_s, min))
        return max(upstream, key=lambda line: line.mm), min(downstream, key=lambda line: line.mm)

    def _clear(self, at_s: float) -> tuple[Line, Line] | None:
        """Up to the upstream rim, or to just ahead of where the foremost waiting part was first seen."""
        if self._clearing is None:
            return None
        passage, waiting = self._passage, [track for track in self._tracks if not track.done]
        if passage is None:
            if waiting:
                return self._clearing.hold()
            return self._clearing.advance(Fence(self._inside_rims(at_s)[0], at_s, float("inf")), surely_upstream=True)
        heading, berth = passage.heading, _BERTH * passage.length
        edges = [(heading.span(self._bounds)[0], at_s, self._odometer.travel)]
        edges += [(heading.span(track.first.blob.box)[1], *track.first[1:]) for track in waiting]
        fences = [
            Fence(self._ruler.line(heading, px + berth, seen_s), seen_s, px + berth - heading.of(travel))
            for px, seen_s, travel in edges
        ]
        fence = max(fences[1:] or fences, key=lambda fence: fence.belt_px)
        return self._clearing.advance(fence, surely_upstream=not waiting)
