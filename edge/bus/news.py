"""Telling of a lasting condition once."""

from collections.abc import Callable


class News:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._last: str | None = None

    def tell(self, text: str | None) -> None:
        """None means that all is well, which goes without saying."""
        if text is not None and text != self._last:
            self._warn(text)
        self._last = text
