"""A node's sockets to one station, and when to use them."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack

import zmq

from edge.bus.asker import Asker
from edge.bus.connecting import check_admission, connect
from edge.bus.news import News
from edge.bus.sequence import Sequence
from edge.bus.subscriber import SILENCE_S
from edge.bus.wire import STATUS_TOPIC, VERDICT_TOPIC, command_endpoint, decode
from edge.commands import Answer, Command
from edge.messages import BusVerdict, Status

_TURN_MESSAGES = 500  # then the node's other duties have their turn
_ASK_AGAIN_S = 0.5
_MOST_UNANSWERED = 60


class Feed:
    """Keeps `sequence` supplied. Never waits.

    Unless it is `eager`, it takes no verdicts of a run before `take_verdicts`, so a replay waits until then.
    """

    takes_verdicts: bool

    def __init__(
        self,
        endpoint: str,
        keys: str | None,
        sequence: Sequence,
        prober: Executor,
        warn: Callable[[str], None],
        on_message: Callable[[BusVerdict | Status], None],
        on_answer: Callable[[Answer], None] = lambda answer: None,
        on_name: Callable[[str], None] = lambda station: None,  # before the first message under that name
        eager: bool = True,
    ) -> None:
        self._endpoint, self._keys, self._sequence, self._prober = endpoint, keys, sequence, prober
        self._on_message, self._on_answer, self._eager = on_message, on_answer, eager
        self._news, self._on_name = News(warn), on_name
        self._station: str | None = None
        self.refusal: str | None = None  # why the station does not let this node in
        self._messages: zmq.Socket[bytes]
        self._probe: Future[None] | None = None
        self._heard_s = self._asked_s = -math.inf
        self._probe_due_s = math.inf
        self._unanswered = 0
        self._open = ExitStack()
        self._connect()

    @property
    def sockets(self) -> list[zmq.Socket[bytes]]:
        return [self._messages, self._asker.socket] if self._asker else [self._messages]

    def attend(self, now_s: float) -> None:
        if self._messages.closed:  # connecting again raised, for want of its keys
            self._connect()
        # Answers first: a station's last status ends the wait for them.
        for answer in self._asker.answers() if self._asker else ():
            self._sequence.fill(answer)
            if answer.first_seq is not None:
                self._asked_s, self._unanswered = -math.inf, 0
            self._on_answer(answer)
        for _ in range(_TURN_MESSAGES):
            if not self._messages.poll(0):
                break
            if isinstance(message := decode(self._messages.recv_multipart()), BusVerdict | Status):
                self._hear(message, now_s)
        self._ask(now_s)
        self._mind_silence(now_s)

    def ask(self, command: Command) -> bool:
        """False if the station cannot be reached now."""
        return self._asker is not None and self._asker.ask(command)

    def take_verdicts(self, wanted: bool = True) -> None:
        if wanted != self.takes_verdicts:
            (self._messages.subscribe if wanted else self._messages.unsubscribe)(VERDICT_TOPIC)
            self.takes_verdicts = wanted

    def close(self) -> None:
        self._open.close()

    def _connect(self) -> None:
        self.close()
        context = self._open.enter_context(zmq.Context())
        self._messages = self._open.enter_context(context.socket(zmq.SUB))
        self._messages.subscribe(STATUS_TOPIC)
        self.takes_verdicts = False
        self.take_verdicts(self._eager)
        self._asker: Asker | None = None
        self._commands: str | None = None
        connect(self._messages, self._endpoint, self._keys)

    def _hear(self, message: BusVerdict | Status, now_s: float) -> None:
        self._heard_s, self._probe_due_s, self.refusal = now_s, now_s + SILENCE_S, None
        self._news.tell(f"{self._endpoint}: hearing {message.station}")
        if message.station != self._station:
            self._station = message.station
            self._on_name(message.station)
        if isinstance(message, Status):
            self._aim_asker(command_endpoint(self._endpoint, message.command_port))
            if message.is_last:
                self.take_verdicts(self._eager)
        self._sequence.hear(message)
        self._on_message(message)

    def _aim_asker(self, commands: str) -> None:
        if commands != self._commands:
            if self._asker:
                self._asker.socket.close()
            self._asker, self._commands = Asker(self._messages.context, commands, self._keys), commands
            self._open.callback(self._asker.socket.close)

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
            self.refusal = str(refusal) if refusal else None
            self._news.tell(self.refusal or f"{self._endpoint}: no station is heard; still listening")
            self._connect()  # ZeroMQ does not try again after it was turned away
