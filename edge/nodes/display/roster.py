"""Which name in the archive belongs to which endpoint, whatever the order in which stations start."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.errors import EdgeError
from edge.files import printable, write_atomically


class Member(Struct):
    name: str
    own_name: str | None = None  # what the station calls itself


class _File(Struct):
    version: Literal[1]
    members: dict[str, Member]  # by endpoint


class Roster:
    def __init__(self, path: Path, endpoints: Collection[str], note: Callable[[str], None]) -> None:
        self._path, known = path, {}
        try:
            known = msgspec.json.decode(path.read_bytes(), type=_File).members
        except FileNotFoundError:
            pass
        except (OSError, ValueError, msgspec.DecodeError) as error:
            note(f"{printable(path)}: is damaged, or from a newer release ({error}); the stations are named afresh")
        self.members = {endpoint: known.get(endpoint, Member(endpoint)) for endpoint in endpoints}
        self._saved = self.content()

    def name(self, endpoint: str, own_name: str) -> None:
        if (member := self.members[endpoint]).own_name != own_name:
            taken = {other.name for other in self.members.values() if other is not member}
            member.name = member.own_name = own_name
            while member.name in taken:
                member.name += f" ({endpoint.partition('://')[2]})"

    def content(self) -> bytes:
        return msgspec.json.encode(_File(1, self.members))

    @property
    def is_saved(self) -> bool:
        return self.content() == self._saved

    def save(self) -> None:
        """Blocks. A full disk is the archive's to report, and the next call tries again."""
        with suppress(EdgeError, OSError):
            write_atomically(self._path, content := self.content())
            self._saved = content
