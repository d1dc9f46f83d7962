"""The classes of a marked set, and their values in a mask."""

import unicodedata
from collections.abc import Iterable

from edge.errors import EdgeError
from edge.files import printable
from edge.learn.annotations.listing import Listing
from edge.learn.annotations.text import blaming, read_text
from edge.learn.marked import UNKNOWN
from edge.learn.names import class_key, is_sound

CLASS_LISTS = ("classes.txt", "class_names.txt")
MOST_CLASSES = UNKNOWN - 1
_IGNORED = frozenset({"__ignore__", "_ignore_"})  # LabelMe's name for what is neither sound nor a defect


class Classes:
    """Gives each name its mask value. With a `source`, names that it does not list are refused."""

    def __init__(self, names: Iterable[str] = (), source: str | None = None) -> None:
        self.names: list[str] = []
        self._values: dict[str, int] = {}
        self._source = None
        for name in names:
            self.value(name)
        self._source = source

    def value(self, name: str) -> int:
        if not (key := class_key(name)):
            raise EdgeError("has a class without a name; name it")
        if any(unicodedata.category(letter) == "Cc" for letter in name.strip()):
            raise EdgeError(f"the class {name[:60]!r} has a control character in its name; type it again")
        if is_sound(name):
            return 0
        if key in _IGNORED:
            return UNKNOWN
        if key not in self._values:
            if self._source:
                raise EdgeError(f"the class {name!r} is not in {self._source}; correct it, or add it there")
            if len(self.names) == MOST_CLASSES:
                raise EdgeError(f"makes over {MOST_CLASSES} classes, the limit; merge some")
            self.names.append(unicodedata.normalize("NFC", name).strip())
            self._values[key] = len(self.names)
        return self._values[key]


def listed_classes(listing: Listing) -> Classes:
    """For formats that spell their classes out: any name will do, unless the set has a list of them."""
    source = listing.find(*CLASS_LISTS)
    return Classes(read_names(source), printable(source)) if source else Classes()


def read_names(path: str) -> list[str]:
    """A name on each line."""
    with blaming(path):
        names = [line.strip() for line in read_text(path).rstrip().splitlines()]
        if not names:
            raise EdgeError("is empty; write a class on each line")
        if "" in names:
            raise EdgeError(f"line {names.index('') + 1} is empty, which shifts the classes below it; remove it")
        Classes(names)  # refuses too many
        return names
