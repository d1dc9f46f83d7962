"""The run permit. It toggles, because a Pi keeps a pin's level after its process has died."""

import math

from edge.config.conveyor import PermitConfig


class Permit:
    def __init__(self, config: PermitConfig) -> None:
        self.config = config
        self.level = False
        self._toggle_due_s = -math.inf

    def step(self, now_s: float, granted: bool) -> float:
        """Returns when it toggles next. Withdrawn, it keeps its level: one more edge would restart the relay's time."""
        if not granted:
            return math.inf
        if now_s >= self._toggle_due_s:
            self.level, self._toggle_due_s = not self.level, now_s + self.config.toggle_ms / 1000
        return self._toggle_due_s
