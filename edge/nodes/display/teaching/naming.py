"""Users' names, and the folders that stand for them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from edge.errors import EdgeError
from edge.files import as_file_name
from edge.learn.annotations.listing import LABEL_FOLDERS, MASK_FOLDERS, PICTURE_FOLDERS
from edge.learn.names import class_key

MOST_LETTERS = 60
_LAYOUT = PICTURE_FOLDERS | MASK_FOLDERS | LABEL_FOLDERS | {"train", "test", "val", "valid", "validation"}
# Windows' devices, what labelling tools export beside their masks, and the look of our own stand-ins.
_TAKEN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|segmentationobject.*|.*visualization|.*~[0-9a-f]{8}")


def tidy(name: str) -> str:
    """A typed name, with single spaces and composed accents."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name:
        raise EdgeError("the name is empty; type one")
    if len(name) > MOST_LETTERS:
        raise EdgeError(f"the name has {len(name)} letters; give {MOST_LETTERS} at most")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise EdgeError(f"the name {name!a} has a control character; type it again")
    return name


def spelled_as(name: str, known: Iterable[str]) -> str:
    """Names that differ only in case are one, in the spelling that came first."""
    name = tidy(name)
    return next((each for each in known if class_key(each) == class_key(name)), name)


def folder_for(name: str) -> str:
    """The name itself, unless a file system or `edge train` would read more into it. No two names share a folder."""
    key, safe = class_key(name), as_file_name(name)
    if safe == name and key not in _LAYOUT and not _TAKEN.fullmatch(key):
        return name
    return f"{safe.replace('.', '_')}~{digest(key.encode())[:8]}"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
