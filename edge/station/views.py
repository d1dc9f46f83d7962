"""Which frames a part is inspected from, and when it has been seen to its end."""

from dataclasses import dataclass

from edge.messages import Box
from edge.station.odometer import Heading
from edge.station.tracks import Track, View
from edge.vision.cutout import CUT_BY_RIM, Scene

TOO_LONG = "too long to be inspected in one piece"
_MOST_VIEWS = 64
_MOST_PIXELS = 170_000_000  # in the views of one part: 510 MB
_RIM_PX = 2
_CRACK = 0.06  # of a part's side: so near the rim, more of it may follow behind a crack
_TAIL = 0.04  # of the picture's length, between the two views of a long part's end
_ALONG_THE_SIDE = 0.1  # of that length: a part this far in that still touches the rim will go on touching it


@dataclass(frozen=True)
class Passage:
    """The belt's way through the small picture."""

    heading: Heading
    bounds: Box

    @property
    def length(self) -> int:
        return self.bounds[2 + self.heading.axis]

    def behind(self, box: Box) -> int:
        """The belt in view upstream of a box."""
        return self.heading.span(box)[0] - self.heading.span(self.bounds)[0]

    def ahead(self, box: Box) -> int:
        return self.heading.span(self.bounds)[1] - self.heading.span(box)[1]

    def beside(self, box: Box) -> int:
        (first, last), (least, most) = self.heading.across(box), self.heading.across(self.bounds)
        return min(first - least, most - last)


def photograph(track: Track, scene: Scene, passage: Passage | None, step_px: float) -> bool:
    """Take a view of the track if this frame adds one. True once there is no more of it to wait for."""
    blob = track.last.blob
    if not blob.at_rim:
        held = track.views[0].sighting.blob if track.whole else None
        if held is None or held.clump or not 0.85 < blob.area / held.area < 1.15:
            track.views, track.whole = [View(scene.cut(blob), track.last)], True
        return passage is not None and passage.behind(blob.box) > _CRACK * blob.area**0.5
    if passage is None:
        return False
    behind, ahead = passage.behind(blob.box), passage.ahead(blob.box)
    if track.whole and behind > _RIM_PX:
        return True
    if track.whole:
        track.views, track.whole = [], False
    if track.views or ahead - step_px < passage.length / 2:
        return _photograph_in_pieces(track, scene, passage, step_px)
    return behind > _ALONG_THE_SIDE * passage.length


def _photograph_in_pieces(track: Track, scene: Scene, passage: Passage, step_px: float) -> bool:
    """Views are at most half a picture apart, so that each point is in two."""
    blob = track.last.blob
    tail_in_view = passage.behind(blob.box) > _RIM_PX
    if passage.beside(blob.box) < 1 or passage.ahead(track.first.blob.box) <= 0:
        track.doubt = track.doubt or CUT_BY_RIM
    due, complete = True, False
    if track.views:
        before = track.views[-1].sighting
        apart = passage.heading.of(track.last.travel - before.travel)
        if tail_in_view and passage.behind(before.blob.box) > _RIM_PX:
            due = complete = passage.behind(blob.box) - passage.behind(before.blob.box) > _TAIL * passage.length
        else:
            due = tail_in_view or apart + 1.1 * step_px >= passage.length / 2
    if due:
        pixels = sum(view.cutout.size[0] * view.cutout.size[1] for view in track.views)
        if len(track.views) >= _MOST_VIEWS or pixels >= _MOST_PIXELS:
            track.doubt = TOO_LONG
            track.views.pop()
        track.views.append(View(scene.cut(blob), track.last))
        track.views[-1].cutout.doubt = None  # the other views show the rest
    if complete and min(passage.ahead(view.sighting.blob.box) for view in track.views) > _RIM_PX:
        track.doubt = track.doubt or CUT_BY_RIM  # it fits the picture's length, so it was another rim that cut it
    return complete
