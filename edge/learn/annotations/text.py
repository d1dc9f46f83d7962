"""Annotation files as text, within a stated limit."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import EdgeError
from edge.files import printable

MAX_BYTES = 128 * 2**20


@contextmanager
def blaming(path: str, place: str = "") -> Iterator[None]:
    """Whatever is wrong with a file, or with one `place` in it, becomes an error that names it."""
    try:
        yield
        return
    except EdgeError as error:
        if str(error).startswith(printable(path)):
            raise
        cause = str(error)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error}); copy it again"
    except UnicodeError:
        cause = "is not UTF-8 text; save it as UTF-8"
    except Exception as error:  # each parser has its own
        cause = f"is damaged or of another format ({error}); export it again"
    raise EdgeError(f"{printable(path)}{place and ', '}{place}: {cause}")


def read_bytes(path: str) -> bytes:
    if (length := Path(path).stat().st_size) > MAX_BYTES:
        raise EdgeError(f"is {length >> 20} MB, over the limit of {MAX_BYTES >> 20} MB; split it")
    return Path(path).read_bytes()


def read_text(path: str) -> str:
    return read_bytes(path).decode("utf-8-sig")


def opening(path: str) -> bytes:
    """Enough of a file's start to tell its format, also in UTF-16."""
    with blaming(path), Path(path).open("rb") as file:
        return file.read(2**16).replace(b"\0", b"")


def number(text: str) -> float:
    """No annotation has a separator of thousands, so a comma is a decimal one."""
    try:
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise EdgeError(f"{text[:30]!r} is not a number; correct it, or export the file again")
