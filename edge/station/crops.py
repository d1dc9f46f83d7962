"""The pictures of the parts that go by, cut as a station cuts them: from a running one, or from a source."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

from edge.bus.errand import asker_for
from edge.bus.subscriber import SILENCE_S, subscribe
from edge.bus.wire import STATUS_TOPIC, decode
from edge.capture.source import Source, Unreadable
from edge.commands import FULL_SIZE, KEEPING_S, Keep, Photo, Pictures
from edge.config import Config
from edge.errors import EdgeError
from edge.messages import BusVerdict, Status
from edge.station.jobs import Frames, Triggered, Work
from edge.station.prints import prints_of
from edge.station.tracked import parts_for

_MOST_ASKED = 16
_POLL_MS = 20


class Crops(NamedTuple):
    """One part's. Without photos, `trouble` says why."""

    photos: list[Photo]
    label: str | None = None
    trouble: str | None = None


def from_source(source: Source, config: Config, stop: Event) -> Iterator[Crops]:
    parts: Frames | None = None
    for frame in source.frames():
        if stop.is_set():
            return
        if isinstance(frame, Unreadable):
            if parts is None and source.origin == "live":
                raise EdgeError(frame.reason)
            yield Crops([], trouble=frame.reason)
            continue
        if isinstance(parts := parts or parts_for(config, source), Triggered):
            raise EdgeError("a triggered station cuts a part when it is asked to; start it, and capture beside it")
        yield from _cut(parts.take(frame, time.monotonic() if frame.captured_s is None else frame.captured_s))
    if parts:
        yield from _cut(parts.finish())


def _cut(work: Work) -> Iterator[Crops]:
    for order in work[0]:
        try:
            yield Crops([each.encoded("png") for each in prints_of(order, FULL_SIZE)])
        except EdgeError as error:
            yield Crops([], trouble=str(error))


def from_station(endpoint: str, keys: str | None, stop: Event) -> Iterator[Crops]:
    """Until the station ends. It only listens and asks, so the line goes on sorting."""
    with asker_for(endpoint, keys) as (asker, statuses, first), ExitStack() as later:
        statuses.unsubscribe(STATUS_TOPIC)
        # Before it subscribes, because a station on a file starts for its first subscriber.
        asker.ask(Keep(id=-1))
        asker.socket.poll(round(SILENCE_S * 1000))
        messages = later.enter_context(subscribe(endpoint, keys))
        labels: dict[int, str | None] = {}  # of the parts whose pictures were asked for
        renew_s, heard_s, begun = 0.0, time.monotonic(), False
        while not stop.is_set():
            if (now_s := time.monotonic()) >= renew_s:
                asker.ask(Keep(id=-1))
                renew_s = now_s + KEEPING_S / 3
            for answer in asker.answers():
                heard_s = now_s
                if answer.id == -1 and answer.error:
                    raise EdgeError(f"{endpoint}: {answer.error}")
                if answer.id not in labels:
                    continue
                label = labels.pop(answer.id)
                if begun := begun or bool(answer.photos):  # parts that were under way at the start have no pictures
                    yield Crops(answer.photos, label, answer.error)
            if len(labels) >= _MOST_ASKED:
                asker.socket.poll(_POLL_MS)
            elif messages.poll(_POLL_MS):
                heard_s, message = now_s, decode(messages.recv_multipart())
                if isinstance(message, Status) and (message.is_last or message.run != first.run):
                    return
                if isinstance(message, BusVerdict):
                    labels[message.part] = message.label
                    asker.ask(Pictures(id=message.part, run=message.run, part=message.part, format="png"))
            if now_s > heard_s + 2 * SILENCE_S:
                raise EdgeError(f"{endpoint}: the station has gone silent; start it, and capture again")
