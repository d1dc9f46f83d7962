"""What waits to be written, in bounded memory, and which pictures are worth the SD card's wear."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from edge.commands import Photo
from edge.messages import Box, BusVerdict

_BATCH_BYTES = 1_000_000  # about 3,000 verdicts
_ROOM_BYTES = 8_000_000
_MOST_BYTES = 24_000_000  # a feeder that was told to stop may still hand over what it holds
_MOST_PHOTO_BYTES = 32_000_000
_PHOTO_PATIENCE_S = 120.0  # for its verdict, which may be held behind a gap
_PHOTO_BYTES_PER_S = 20_000
_PHOTO_BURST_BYTES = 50_000_000
_PASS_EVERY_S = 10.0
_MOST_SEQ = 2**62
_NO_ROOM = "the archive could not be written, and had no more room in memory"
decode_verdict = msgspec.msgpack.Decoder(BusVerdict).decode


class Told(NamedTuple):
    station: str
    verdict: bytes  # MessagePack


class Missed(NamedTuple):
    station: str
    run: str
    first_seq: int
    last_seq: int | None
    reason: str


class Ended(NamedTuple):
    station: str
    run: str


class Shown(NamedTuple):
    station: str
    run: str
    seq: int
    passed: bool
    boxes: list[Box]
    photos: bytes  # MessagePack
    at_s: float


Note = Told | Missed | Ended


def _size_bytes(note: Note) -> int:
    return 120 + (len(note.verdict) if isinstance(note, Told) else 200)


class Inbox:
    """Things leave it only once they are stored. No method waits for the disk."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.due = threading.Event()  # a whole batch waits
        self._clock, self._lock = clock, threading.Lock()
        self._notes: list[Note] = []
        self._shown: list[Shown] = []
        self._dropped: dict[tuple[str, str], Missed] = {}
        self._bytes = self._photo_bytes = 0
        self._allowed_bytes, self._allowed_at_s = float(_PHOTO_BURST_BYTES), clock()
        self._pass_at_s: dict[str, float] = {}

    @property
    def has_room(self) -> bool:
        return self._bytes < _ROOM_BYTES

    @property
    def is_part_of_a_batch(self) -> bool:
        return 0 < self._bytes < _BATCH_BYTES

    def __len__(self) -> int:
        return len(self._notes) + len(self._dropped)

    def add_verdict(self, station: str, verdict: BusVerdict) -> None:
        if not 0 <= verdict.seq < _MOST_SEQ:
            return  # no station counts so
        try:
            # A copy, because the encoder's own buffer keeps its spare room.
            content = bytes(memoryview(msgspec.msgpack.encode(verdict)))
            decode_verdict(content)  # or it would fail its whole batch, again and again
            note: Note = Told(station, content)
        except (OverflowError, TypeError, ValueError, msgspec.DecodeError) as error:
            note = Missed(station, verdict.run, verdict.seq, verdict.seq, f"it could not be stored: {error}")
        with self._lock:
            if self._bytes < _MOST_BYTES:
                self._append(note)
                return
            first = self._dropped.get((station, verdict.run))
            seqs = (verdict.seq, first.first_seq, first.last_seq or 0) if first else (verdict.seq,)
            self._dropped[station, verdict.run] = Missed(station, verdict.run, min(seqs), max(seqs), _NO_ROOM)

    def add(self, note: Missed | Ended) -> None:
        with self._lock:
            if dropped := self._dropped.pop((note.station, note.run), None):
                self._append(dropped)
            self._append(note)

    def wants_photos(self, station: str, verdict: BusVerdict) -> bool:
        with self._lock:
            now_s = self._clock()
            earned_bytes = (now_s - self._allowed_at_s) * _PHOTO_BYTES_PER_S
            self._allowed_bytes, self._allowed_at_s = min(self._allowed_bytes + earned_bytes, _PHOTO_BURST_BYTES), now_s
            if self._allowed_bytes <= 0 or self._photo_bytes >= _MOST_PHOTO_BYTES:
                return False
            if verdict.outcome != "pass":
                return True
            # When rejects use up the allowance, passes become rarer, but a trial still finds some.
            every_s = _PASS_EVERY_S * (1 if self._allowed_bytes > _PHOTO_BURST_BYTES / 2 else 10)
            if station in self._pass_at_s and now_s - self._pass_at_s[station] < every_s:
                return False
            self._pass_at_s[station] = now_s
            return True

    def add_photos(self, station: str, verdict: BusVerdict, photos: list[Photo]) -> None:
        content = bytes(memoryview(msgspec.msgpack.encode(photos)))
        boxes, passed = [photo.box for photo in photos], verdict.outcome == "pass"
        with self._lock:
            if photos and self._photo_bytes < _MOST_PHOTO_BYTES and 0 <= verdict.seq < _MOST_SEQ:
                self._shown.append(Shown(station, verdict.run, verdict.seq, passed, boxes, content, self._clock()))
                self._photo_bytes += len(content)
                self._allowed_bytes -= len(content)
                if self._photo_bytes >= _MOST_PHOTO_BYTES / 4:
                    self.due.set()

    def batch(self) -> list[Note]:
        with self._lock:
            size_bytes = 0
            for count, note in enumerate(self._notes, 1):
                size_bytes += _size_bytes(note)
                if size_bytes >= _BATCH_BYTES:
                    return self._notes[:count]
            return self._notes[:]

    def stored(self, batch: list[Note]) -> None:
        with self._lock:
            del self._notes[: len(batch)]
            self._bytes -= sum(map(_size_bytes, batch))
            while self._dropped:
                self._append(self._dropped.pop(next(iter(self._dropped))))

    def photos(self) -> list[Shown]:
        with self._lock:
            return self._shown[:]

    def photos_stored(self, batch: list[Shown], left: list[Shown]) -> None:
        with self._lock:
            self._shown[: len(batch)] = [shown for shown in left if self._clock() - shown.at_s < _PHOTO_PATIENCE_S]
            self._photo_bytes = sum(len(shown.photos) for shown in self._shown)

    def _append(self, note: Note) -> None:
        self._notes.append(note)
        self._bytes += _size_bytes(note)
        if self._bytes >= _BATCH_BYTES and not self.due.is_set():
            self.due.set()
