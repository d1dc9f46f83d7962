"""The commands that are under way to one station. Each ends in its answer, or in why there is none."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from edge.commands import Answer, Command, GoBack, LoadRecipe, PutRecipe

Done = Callable[[Answer | str], None]  # takes an answer without an error, or else what went wrong
_MOST_UNDER_WAY = 64
_CONNECTING_S, _ANSWERING_S = 3.0, 15.0
_LOADING_S = 300.0  # a recipe's first use may compile its kernels


@dataclass
class _Request:
    command: Command
    done: Done
    made_s: float
    sent: bool = False


class Requests:
    def __init__(self, send: Callable[[Command], bool], now_s: Callable[[], float]) -> None:
        self._send, self._now_s = send, now_s
        self._ids = count(1)  # 0 is the feed's own
        self._under_way: dict[int, _Request] = {}

    def make(self, command: Command, done: Done) -> None:
        if len(self._under_way) >= _MOST_UNDER_WAY:
            done(f"{_MOST_UNDER_WAY} requests are waiting for the station; try again in a moment")
            return
        command = replace(command, id=next(self._ids))
        self._under_way[command.id] = _Request(command, done, self._now_s(), self._send(command))

    def answered(self, answer: Answer) -> None:
        if request := self._under_way.pop(answer.id, None):
            request.done(answer.error or answer)

    def attend(self) -> None:
        for number, request in list(self._under_way.items()):
            request.sent = request.sent or self._send(request.command)
            waited_s = self._now_s() - request.made_s
            if not request.sent and waited_s > _CONNECTING_S:
                self._under_way.pop(number).done("the command port cannot be reached; open it in the firewall")
            elif waited_s > (
                _LOADING_S if isinstance(request.command, LoadRecipe | PutRecipe | GoBack) else _ANSWERING_S
            ):
                self._under_way.pop(number).done("the station did not answer; try again")

    def abandon(self, reason: str) -> None:
        abandoned, self._under_way = self._under_way, {}
        for request in abandoned.values():
            request.done(reason)
