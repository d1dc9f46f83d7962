"""The bridge's sockets to one station, and when to use them."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack

import zmq

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission
from edge.bus.subscriber import SILENCE_S, subscribe
from edge.bus.wire import command_endpoint, decode
from edge.messages import BusVerdict, Status
from edge.nodes.bridge.letters import Lost, letter_for
from edge.nodes.bridge.news import News
from edge.nodes.bridge.sequence import Sequence
from edge.nodes.bridge.spool import Spool
from edge.nodes.bridge.state import Position

_TURN_MESSAGES = 500  # then the other stations and the broker have their turn
_STATUS_EVERY_S = 10.0
_ASK_AGAIN_S = 0.5
_MOST_UNANSWERED = 60


class Feed:
    def __init__(
        self,
        endpoint: str,
        keys: str | None,
        position: Position,
        spool: Spool,
        prober: Executor,
        warn: Callable[[str], None],
    ) -> None:
        self._endpoint, self._keys, self._spool, self._prober = endpoint, keys, spool, prober
        self._warn: Callable[[str], None] = lambda text: warn(f"{endpoint}: {text}")
        self._news = News(warn)
        self._sequence = Sequence(position, self._emit, lambda: not spool.is_full)
        self._probe: Future[None] | None = None
        self._heard_s = self._asked_s = self._status_due_s = -math.inf
        self._probe_due_s = math.inf
        self._told: tuple[str, str, str] | None = None
        self._unanswered = 0
        self._open = ExitStack()
        self._connect()

    @property
    def sockets(self) -> list[zmq.Socket[bytes]]:
        return [self._messages, self._asker.socket] if self._asker else [self._messages]

    def attend(self, now_s: float) -> None:
        # Answers first: a station's last status ends the wait for them.
        for answer in self._asker.answers() if self._asker else ():
            self._sequence.fill(answer)
            if answer.first_seq is not None:
                self._asked_s, self._unanswered = -math.inf, 0
        for _ in range(_TURN_MESSAGES):
            if not self._messages.poll(0):
                break
            if isinstance(message := decode(self._messages.recv_multipart()), BusVerdict | Status):
                self._hear(message, now_s)
        self._ask(now_s)
        self._mind_silence(now_s)

    def close(self) -> None:
        self._open.close()

    def _connect(self) -> None:
        self.close()
        self._messages = self._open.enter_context(subscribe(self._endpoint, self._keys))
        self._asker: Asker | None = None
        self._commands: str | None = None

    def _hear(self, message: BusVerdict | Status, now_s: float) -> None:
        self._heard_s, self._probe_due_s = now_s, now_s + SILENCE_S
        self._news.tell(f"{self._endpoint}: hearing {message.station}")
        self._sequence.hear(message)
        if isinstance(message, BusVerdict):
            return
        self._aim_asker(command_endpoint(self._endpoint, message.command_port))
        gist = (message.run, message.state, message.recipe)
        if (gist != self._told or now_s >= self._status_due_s) and not self._spool.is_full:
            self._told, self._status_due_s = gist, now_s + _STATUS_EVERY_S
            self._spool.add(letter_for(message))

    def _aim_asker(self, commands: str) -> None:
        if commands != self._commands:
            if self._asker:
                self._asker.socket.close()
            self._asker, self._commands = Asker(self._messages.context, commands, self._keys), commands
            self._open.callback(self._asker.socket.close)

    def _emit(self, message: BusVerdict | Lost) -> None:
        if isinstance(message, Lost):
            self._warn(str(message))
        self._spool.add(letter_for(message))

    def _ask(self, now_s: float) -> None:
        resend = self._sequence.wanted()
        if resend is None or self._asker is None or now_s < self._asked_s + _ASK_AGAIN_S:
            return
        if self._unanswered >= _MOST_UNANSWERED:
            self._sequence.give_up(f"{self._commands} does not answer; open that port in the firewall")
            self._unanswered = 0
            return
        # Only a station that is heard and does not answer counts: a cable that is out may come back.
        self._unanswered += self._heard_s > self._asked_s
        self._asker.ask(resend)
        self._asked_s = now_s

    def _mind_silence(self, now_s: float) -> None:
        self._probe_due_s = min(self._probe_due_s, now_s + SILENCE_S)  # at first, from the first turn
        if self._probe is None and now_s >= self._probe_due_s:
            self._probe = self._prober.submit(check_admission, self._endpoint, self._keys)
        if self._probe is None or not self._probe.done():
            return
        refusal, self._probe, self._probe_due_s = self._probe.exception(), None, now_s + SILENCE_S
        if now_s - self._heard_s >= SILENCE_S and not self._messages.poll(0):
            self._news.tell(str(refusal or f"{self._endpoint}: no station is heard; still listening"))
            self._connect()  # ZeroMQ does not try again after it was turned away
