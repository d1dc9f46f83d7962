"""Having a station keep its parts' pictures, and fetching them a few at a time."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

from edge.commands import Answer, Keep, Photo, Pictures
from edge.messages import BusVerdict
from edge.nodes.display.requests import Requests
from edge.vision.framing import USUAL_SIDE

Receiver = Callable[[BusVerdict, list[Photo]], None]
_Wish = tuple[Receiver, Callable[[BusVerdict], bool]]
TEACHING_SIDE = USUAL_SIDE
_KEEP_EVERY_S, _BUSY_KEEP_EVERY_S = 2.0, 0.25
_MOST_WAITING = 4096  # then the oldest go, which the station is the least likely to have
# A live station must get on with its new parts. A replay waits for its requests, and so cannot outrun them.
_MOST_ASKED_LIVE, _MOST_ASKED_OF_REPLAY = 4, 32
_PREVIEW_EVERY_S = 0.25


class Fetcher:
    """For one run. `is_ready` once the station keeps pictures, or it is clear that it will not."""

    def __init__(self, run: str, requests: Requests, show: Receiver) -> None:
        self.run, self._requests, self._show = run, requests, show
        self.is_ready = False
        self._has_pictures = False  # a station for spectra has none
        self._kept_s = self._previewed_s = -math.inf
        self._keeping = self._previewing = False
        self._waiting: OrderedDict[int, tuple[BusVerdict, list[_Wish]]] = OrderedDict()  # by seq
        self._asked = 0
        self._to_preview: BusVerdict | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._asked)

    def fetch(self, verdict: BusVerdict, receiver: Receiver, is_still_wanted: Callable[[BusVerdict], bool]) -> None:
        """As PNG, which teaches what the station saw. `receiver` is not called if the station has none."""
        if verdict.run == self.run:
            self._waiting.setdefault(verdict.seq, (verdict, []))[1].append((receiver, is_still_wanted))
            if len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem(last=False)

    def preview(self, verdict: BusVerdict) -> None:
        """Of the parts since the last preview, the next shows the latest reject, or else the latest."""
        if self._to_preview is None or _interest(verdict) >= _interest(self._to_preview):
            self._to_preview = verdict

    def attend(self, now_s: float, is_behind: bool) -> None:
        # A replay that has ended stays for as long as keeps come quickly.
        if not self._keeping and now_s >= self._kept_s + (_BUSY_KEEP_EVERY_S if is_behind else _KEEP_EVERY_S):
            self._keeping, self._kept_s = True, now_s
            self._requests.make(Keep(longest_side=TEACHING_SIDE), self._kept)
        if not self._has_pictures:
            if self.is_ready:
                self._waiting.clear()
            return
        if self._to_preview and not self._previewing and now_s >= self._previewed_s + _PREVIEW_EVERY_S:
            verdict, self._to_preview, self._previewing, self._previewed_s = self._to_preview, None, True, now_s
            self._requests.make(Pictures(run=self.run, part=verdict.part), partial(self._previewed, verdict))
        while self._waiting:
            verdict, wishes = next(iter(self._waiting.values()))
            if self._asked >= (_MOST_ASKED_OF_REPLAY if verdict.origin == "replay" else _MOST_ASKED_LIVE):
                break
            del self._waiting[verdict.seq]
            if receivers := [receiver for receiver, is_still_wanted in wishes if is_still_wanted(verdict)]:
                self._asked += 1
                wanted = Pictures(run=self.run, part=verdict.part, format="png")
                self._requests.make(wanted, partial(self._fetched, verdict, receivers))

    def _kept(self, answer: Answer | str) -> None:
        self._keeping, self.is_ready = False, True
        self._has_pictures |= isinstance(answer, Answer)

    def _previewed(self, verdict: BusVerdict, answer: Answer | str) -> None:
        self._previewing = False
        if isinstance(answer, Answer):
            self._show(verdict, answer.photos)

    def _fetched(self, verdict: BusVerdict, receivers: list[Receiver], answer: Answer | str) -> None:
        self._asked -= 1
        if isinstance(answer, Answer):
            for receiver in receivers:
                receiver(verdict, answer.photos)


def _interest(verdict: BusVerdict) -> int:
    return {"reject": 2, "unsure": 1}.get(verdict.outcome, 0)
