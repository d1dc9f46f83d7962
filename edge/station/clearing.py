"""Which belt may be called inspected."""

from typing import NamedTuple

from edge.messages import Line


class Fence(NamedTuple):
    """A line, downstream of which every part has been returned."""

    line: Line
    belt_px: float  # its place on the belt by the odometer, growing downstream


class Clearing:
    """Chains the stretches. Each line is where a frame showed it, so an error in the speed moves none of them."""

    def __init__(self, start: Line) -> None:
        self._end = Fence(start, float("inf"))
        self._spoilt_s = float("-inf")

    def spoil(self, at_s: float) -> None:
        """Nothing can be vouched for between the last stretch and the first fence that is set from this time on."""
        self._spoilt_s = max(self._spoilt_s, at_s)

    def hold(self) -> tuple[Line, Line]:
        return self._end.line, self._end.line

    def advance(self, fence: Fence, surely_upstream: bool) -> tuple[Line, Line]:
        """The stretch from the last one up to the fence."""
        if fence.line.at_s < self._spoilt_s or not (surely_upstream or fence.belt_px < self._end.belt_px):
            return self.hold()
        start = self._end.line if self._spoilt_s == float("-inf") else fence.line
        self._end, self._spoilt_s = fence, float("-inf")
        return start, fence.line
