"""One station's verdicts put in order, with each gap either filled or reported."""

from collections.abc import Callable

from msgspec import Struct

from edge.commands import Answer, Resend
from edge.messages import SCHEMA, BusVerdict, Status

_MOST_HELD = 10_000  # behind a gap; later ones are fetched from the journal when their turn comes


class Lost(Struct, kw_only=True):
    """Verdicts that a node could not get. With no `last_seq`, nobody knows whether there were any."""

    schema: int = SCHEMA
    station: str
    run: str
    first_seq: int
    last_seq: int | None
    reason: str

    def __str__(self) -> str:
        which = "on, if there were any" if self.last_seq is None else f"to {self.last_seq}"
        return f"lost the verdicts of run {self.run} from seq {self.first_seq} {which}: {self.reason}"


class Position(Struct, kw_only=True):
    """Every verdict of `run` under `next_seq` has been passed on, or reported lost."""

    station: str = ""
    run: str | None = None
    next_seq: int = 0
    ended: bool = False


class Sequence:
    def __init__(
        self, position: Position, emit: Callable[[BusVerdict | Lost], None], has_room: Callable[[], bool], node: str
    ) -> None:
        self._position, self._emit, self._has_room, self._node = position, emit, has_room, node
        self._held: dict[int, BusVerdict] = {}
        self._known_end = position.next_seq

    def hear(self, message: BusVerdict | Status) -> None:
        if message.run != self._position.run:
            self._start_run(message)
        if isinstance(message, BusVerdict):
            self._known_end = max(self._known_end, message.seq + 1)
            if len(self._held) < _MOST_HELD:
                self._hold(message)
        else:
            self._known_end = max(self._known_end, message.next_seq)
            if message.is_last:
                self.give_up(f"the station ended before the {self._node} had them")
                self._position.ended = True
        self._release()

    def wanted(self) -> Resend | None:
        """The command that would fill the first gap."""
        self._release()
        run, seq = self._position.run, self._position.next_seq
        return Resend(run=run, seq=seq) if run and self.is_behind and self._has_room() else None

    def fill(self, answer: Answer) -> None:
        if answer.run != self._position.run or answer.first_seq is None:
            return  # a new run, whose first message will close this one
        self._skip_to(answer.first_seq, "the station's journal no longer has them; raise journal_mb under [plant]")
        for verdict in answer.verdicts:
            self._hold(verdict)
        self._release()

    def give_up(self, reason: str) -> None:
        """Pass on what is held, and report the gaps."""
        self._skip_to(self._known_end, reason)

    def break_off(self) -> None:
        """Another run has begun."""
        if self._position.run is not None and not self._position.ended:
            self.give_up(reason := f"the station started again before the {self._node} had them")
            self._report(None, reason)
            self._position.ended = True

    def resume(self, position: Position) -> None:
        self._position, self._held, self._known_end = position, {}, position.next_seq

    @property
    def is_behind(self) -> bool:
        return self._position.next_seq < self._known_end

    def _start_run(self, message: BusVerdict | Status) -> None:
        self.break_off()
        position = self._position
        position.station, position.run, position.next_seq, position.ended = message.station, message.run, 0, False
        self._held, self._known_end = {}, 0

    def _hold(self, verdict: BusVerdict) -> None:
        if verdict.seq >= self._position.next_seq:
            self._held[verdict.seq] = verdict

    def _release(self) -> None:
        while self._position.next_seq in self._held and self._has_room():
            self._pass_on(self._position.next_seq)

    def _pass_on(self, seq: int) -> None:
        self._emit(self._held.pop(seq))
        self._position.next_seq = seq + 1

    def _skip_to(self, end: int, reason: str) -> None:
        for seq in [*sorted(seq for seq in self._held if seq < end), end]:
            if seq > self._position.next_seq:
                self._report(seq - 1, reason)
                self._position.next_seq = seq
            if seq < end:
                self._pass_on(seq)

    def _report(self, last_seq: int | None, reason: str) -> None:
        at = self._position
        self._emit(Lost(station=at.station, run=at.run or "", first_seq=at.next_seq, last_seq=last_seq, reason=reason))
