"""Reading the JSON files that teaching keeps."""

from pathlib import Path
from typing import TypeVar

import msgspec

from edge.errors import EdgeError
from edge.files import printable

_Record = TypeVar("_Record")


def read_stored(path: Path, kind: type[_Record]) -> _Record:
    try:
        return msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise EdgeError(f"{printable(path)}: is damaged, or from a newer edge ({error}); mend or remove it") from error
