"""Which trigger a spectrum answers.

An instrument gives one spectrum for a part, in order, within `lost_ms` of its trigger or never. So a spectrum is surely
a part's own only if it names that trigger, or if no other trigger of that time still lacks one. A missing spectrum and
a late one look alike, and nothing else can tell them apart.
"""

from collections import deque
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

from edge.config.spectra import SpectraConfig

_MOST_OWED = 4096


@dataclass(eq=False)
class _Owed:
    trigger: int
    asked_s: float
    answered: bool  # by an error, though its spectrum may yet come


class Match(NamedTuple):
    trigger: int | None = None  # that the spectrum's verdict answers
    doubted: tuple[int, ...] = ()  # triggers that it may or may not belong to


class Pairing:
    """Triggers come on the socket thread, and spectra on the capture thread."""

    def __init__(self, settings: SpectraConfig) -> None:
        self._answer_s, self._lost_s = settings.answer_ms / 1000, settings.lost_ms / 1000
        self._owed: deque[_Owed] = deque()
        self._lock = Lock()
        self.out_of_step = False

    def trigger(self, trigger: int, now_s: float, refusal: str | None = None) -> str | None:
        """Returns why it gets no verdict. Even so its part goes under the instrument."""
        with self._lock:
            if len(self._owed) >= _MOST_OWED:
                self._owed[-1].asked_s = now_s
                return f"{_MOST_OWED} triggers are waiting for a spectrum; check the instrument"
            self._owed.append(_Owed(trigger, now_s, answered=refusal is not None))
            return refusal

    def oldest(self) -> int | None:
        """Take the next trigger, for a source that can wait for one."""
        with self._lock:
            while self._owed:
                if not (owed := self._owed.popleft()).answered:
                    return owed.trigger
            return None

    def overdue(self, now_s: float) -> list[int]:
        """The triggers that have waited too long, each once."""
        with self._lock:
            late = self._give_up([each for each in self._owed if each.asked_s + self._answer_s < now_s])
            # Kept a little longer, for a file that was begun in time and is not whole yet.
            while self._owed and self._owed[0].asked_s + self._lost_s + self._answer_s < now_s:
                self._owed.popleft()
            self.out_of_step &= bool(self._owed)
            return late

    def match(self, came_s: float, named: int | None) -> Match:
        with self._lock:
            if named is None:
                owners = [each for each in self._owed if 0 <= came_s - each.asked_s <= self._lost_s]
            else:
                owners = [each for each in self._owed if each.trigger == named]
            if not owners:
                return Match()
            # Either it is the oldest's, or that one's will never come. The others' may yet.
            self._owed.remove(owners[0])
            self.out_of_step = len(owners) > 1
            if self.out_of_step:
                return Match(doubted=tuple(self._give_up(owners)))
            return Match(None if owners[0].answered else owners[0].trigger)

    def _give_up(self, owed: list[_Owed]) -> list[int]:
        triggers = [each.trigger for each in owed if not each.answered]
        for each in owed:
            each.answered = True
        return triggers
