"""From spectra to verdicts, on one thread. A spectrum is so cheap that the source waits, and none is dropped."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from itertools import count

from edge.capture.source import Outage, Unreadable
from edge.capture.spectra.source import NO_PICTURES, Reading, SpectraSource, rows_of
from edge.config import Config
from edge.inspection.inspector import Inspector
from edge.messages import Verdict, not_inspected
from edge.spectra.spectrum import Spectra
from edge.station.clock import Clock
from edge.station.crew import Crew
from edge.station.jobs import UNTAUGHT, Judged
from edge.station.pipeline import Pipeline
from edge.station.spectra.pairing import Pairing

_BATCH_ROWS = 256
_TRIGGER_POLL_S = 0.002
_OUT_OF_STEP = "a spectrum is missing or late, so the next cannot be matched to their parts; pause the feed for {:g} s"


class SpectraPipeline(Pipeline):
    def __init__(
        self, config: Config, source: SpectraSource, inspector: Inspector | None, crew: Crew, clock: Clock
    ) -> None:
        super().__init__(config, source, inspector, crew, clock)
        self.no_pictures = f"the station's source {NO_PICTURES}"
        self._spectra, self._numbers, self._workers = source, count(), 0
        self._pairing = Pairing(config.spectra) if config.station.parts == "triggered" else None
        self._out_of_step = _OUT_OF_STEP.format(config.spectra.lost_ms / 1000)
        self._missing = f"no spectrum came within {config.spectra.answer_ms:g} ms of the trigger; check the instrument"

    def trigger(self, trigger: int) -> str | None:
        if self._pairing is None:
            return super().trigger(trigger)
        return self._pairing.trigger(trigger, self._clock.now_s(), self._why_not_running())

    @property
    def warnings(self) -> list[str]:
        return super().warnings + [self._out_of_step] * bool(self._pairing and self._pairing.out_of_step)

    def _capture(self) -> None:
        with closing(self._spectra):
            batches = self._batches()
            for reading in self._paced(batches) if self._replays else batches:
                trigger = self._await_trigger() if self._replays else None
                if self._replays and self._halted.is_set():
                    return
                self._answer(reading, trigger)
            self._answer_overdue(math.inf)

    def _batches(self) -> Iterator[Reading]:
        readings, left = self._spectra.readings(self._halted), self._frame_limit or math.inf
        most_rows = 1 if self._pairing or (self._fps and self._replays) else _BATCH_ROWS
        while left:
            self.has_seen |= self._replays  # a large table takes seconds to read, and that is no hang
            try:
                with nullcontext() if self._replays else self._busy():
                    reading = next(readings)
            except StopIteration:
                return
            self.has_seen, self.outage = True, reading.reason if isinstance(reading, Outage) else None
            self._answer_overdue(self._clock.now_s())
            if not isinstance(reading, Reading):
                continue
            if isinstance(spectra := reading.spectra, Unreadable):
                left -= 1
                yield reading
                continue
            rows = int(min(len(spectra.sources), left))
            left -= rows
            for start in range(0, rows, most_rows):
                yield reading._replace(spectra=rows_of(spectra, start, min(start + most_rows, rows)))

    def _await_trigger(self) -> int | None:
        while self._pairing and not self._halted.is_set():
            if (trigger := self._pairing.oldest()) is not None:
                return trigger
            self._halted.wait(_TRIGGER_POLL_S)
        return None

    def _answer(self, reading: Reading, trigger: int | None) -> None:
        came_s, inspector = reading.came_s or self._clock.now_s(), self._inspector
        if self._pairing and not self._replays:
            trigger, doubted = self._pairing.match(came_s, reading.trigger)
            self._refuse(doubted, self._out_of_step)
        elif not self._replays:
            trigger = reading.trigger
        with self._busy():
            verdicts = _verdicts(reading.spectra, inspector)
        self._publish([(verdict, trigger) for verdict in verdicts], came_s, inspector)

    def _answer_overdue(self, now_s: float) -> None:
        if self._pairing and not self._replays:
            self._refuse(self._pairing.overdue(now_s), self.outage or self._missing)

    def _refuse(self, triggers: Sequence[int], reason: str) -> None:
        if triggers:
            verdict = not_inspected(self._spectra.name, reason)
            self._publish([(verdict, trigger) for trigger in triggers], self._clock.now_s(), self._inspector)

    def _publish(self, answers: list[tuple[Verdict, int | None]], came_s: float, inspector: Inspector | None) -> None:
        job = self._job(([], None), came_s, inspector)
        job.judged = [Judged(verdict, next(self._numbers), None, trigger) for verdict, trigger in answers]
        places = self._light_places if len(answers) == 1 else self._places
        places.acquire(blocking=not self._halted.is_set())
        self._in_order.append((job, places))
        self._crew.ring()


def _verdicts(spectra: Spectra | Unreadable, inspector: Inspector | None) -> list[Verdict]:
    if isinstance(spectra, Unreadable):
        return [not_inspected(*spectra)]
    if inspector is None:
        return [Verdict(source=source, outcome="unsure", reason=UNTAUGHT) for source in spectra.sources]
    return inspector.inspect_spectra(spectra)
