"""The one password, and who has given it."""

import hashlib
import hmac
import secrets
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from edge.errors import EdgeError
from edge.files import printable, write_atomically

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 200
SESSION_S = 12 * 3600  # a shift, with room to spare
_TRIES_OF_ONE, _TRIES_OF_ALL, _TRIES_COUNT_FOR_S = 5, 30, 60.0
_MOST_SESSIONS = 200
_FILE = "login.json"
_CURE = "run `edge display --set-password` on the display's computer"


class _Stored(msgspec.Struct, frozen=True):
    version: Literal[1]
    salt: bytes
    scrypt: bytes


def _hashed(password: str, salt: bytes) -> bytes:
    text = unicodedata.normalize("NFKC", password)  # a tablet and a terminal may spell an accent differently
    return hashlib.scrypt(text.encode(errors="replace"), salt=salt, n=2**14, r=8, p=5)


def set_password(data: Path, password: str) -> None:
    """A running display takes it at once, and logs everyone out."""
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise EdgeError(f"the password has {len(password)} characters; give {SHORTEST_PASSWORD} to {LONGEST_PASSWORD}")
    salt = secrets.token_bytes(16)
    write_atomically(data / _FILE, msgspec.json.encode(_Stored(1, salt, _hashed(password, salt))))
    (data / _FILE).chmod(0o660)  # the service and the technician share a group, or an access list


class Login:
    """`stored`, `check` and `knows` block, and belong on a thread."""

    def __init__(self, data: Path, now_s: Callable[[], float] = time.monotonic) -> None:
        self._path, self._now_s = data / _FILE, now_s
        self._sessions: dict[str, tuple[float, _Stored]] = {}
        self._tries: list[tuple[float, str]] = []

    def stored(self) -> _Stored:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=_Stored)
        except FileNotFoundError:
            raise EdgeError(f"No password has been set yet. To set one, {_CURE}.") from None
        except (OSError, msgspec.DecodeError) as error:
            raise EdgeError(f"{printable(self._path.name)} cannot be read; {_CURE}") from error

    def may_try(self, address: str) -> bool:
        """Counts the attempt before it is checked, so that many at once gain nothing."""
        now_s = self._now_s()
        self._tries = [(at_s, who) for at_s, who in self._tries if now_s - at_s < _TRIES_COUNT_FOR_S]
        if len(self._tries) >= _TRIES_OF_ALL or sum(who == address for _, who in self._tries) >= _TRIES_OF_ONE:
            return False
        self._tries.append((now_s, address))
        return True

    def check(self, password: str) -> _Stored:
        stored = self.stored()
        if not hmac.compare_digest(_hashed(password, stored.salt), stored.scrypt):
            raise EdgeError("That is not the password. Try again.")
        return stored

    def begin(self, address: str, checked: _Stored) -> str:
        """A session's token, for one who passed the `check`."""
        self._tries = [(at_s, who) for at_s, who in self._tries if who != address]
        if len(self._sessions) >= _MOST_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        token = secrets.token_urlsafe(32)
        self._sessions[token] = self._now_s() + SESSION_S, checked
        return token

    def knows(self, token: str) -> bool:
        ends_s, checked = self._sessions.get(token, (-1.0, None))
        try:
            return checked is not None and self._now_s() < ends_s and checked == self.stored()
        except EdgeError:
            return False

    def end(self, token: str) -> None:
        self._sessions.pop(token, None)
