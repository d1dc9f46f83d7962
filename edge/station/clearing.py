"""Which belt may be called inspected."""

from typing import NamedTuple

from edge.messages import Line


class Fence(NamedTuple):
    """A line, downstream of which every part has been returned."""

    line: Line
    seen_s: float  # the time of the frame that showed it
    belt_px: float  # its place on the belt by the odometer, growing downstream


class Clearing:
    """Chains the stretches. Each line is where a frame showed it, so an error in the speed moves none of them."""

    def __init__(self, start: Line) -> None:
        self._end = Fence(start, start.at_s, float("inf"))
        self._spoilt_s: float | None = None

    def spoil(self, at_s: float) -> None:
        """Nothing can be vouched for between the last stretch and the first fence that is set from this time on."""
        self._spoilt_s = at_s

    def hold(self) -> tuple[Line, Line]:
        return self._end.line, self._end.line

    def advance(self, fence: Fence, surely_upstream: bool) -> tuple[Line, Line]:
        """The stretch from the last one up to the fence."""
        if self._spoilt_s is None:
            start, onward = self._end.line, surely_upstream or fence.belt_px < self._end.belt_px
        else:
            start, onward = fence.line, fence.seen_s >= self._spoilt_s
        if not onward:
            return self.hold()
        self._end, self._spoilt_s = fence, None
        return start, fence.line
