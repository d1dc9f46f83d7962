"""Callbacks that come and go."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, ParamSpec

_Told = ParamSpec("_Told")


class Audience(Generic[_Told]):
    def __init__(self) -> None:
        self._members: list[Callable[_Told, object]] = []

    def __bool__(self) -> bool:
        return bool(self._members)

    @contextmanager
    def joined(self, callback: Callable[_Told, object]) -> Iterator[None]:
        self._members.append(callback)
        try:
            yield
        finally:
            self._members.remove(callback)

    def tell(self, *arguments: _Told.args, **keywords: _Told.kwargs) -> None:
        for callback in tuple(self._members):
            try:
                callback(*arguments, **keywords)
            except Exception as error:  # a view's fault must not stop the recording
                asyncio.get_running_loop().call_exception_handler({"message": "a listener failed", "exception": error})
