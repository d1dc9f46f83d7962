"""What a folder can teach, and its pictures: a folder for each class, or good parts alone."""

import os
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

from edge.errors import EdgeError
from edge.files import pictures_in, printable
from edge.learn.annotations import is_marked, read_marked
from edge.learn.annotations.listing import Listing
from edge.learn.names import class_key as class_key
from edge.learn.names import is_sound
from edge.picture import Picture

Task = Literal["classify", "locate", "anomaly"]


class Example(NamedTuple):
    picture: Picture
    label: str


def task_of(folder: str | Path) -> Task:
    """Marked defects are for locate, class folders for classify, and pictures of one kind for anomaly."""
    listing = Listing(folder)
    listing.refuse_splits()
    if is_marked(folder):
        return "locate"
    if not listing.pictures:
        raise EdgeError(f"{listing.shown}: holds no pictures; put each class's pictures in a folder named after it")
    tops = folder_names(folder)
    return "anomaly" if tops == {""} or (len(tops) == 1 and is_sound(*tops)) else "classify"


def folder_names(folder: str | Path) -> set[str]:
    """The keys of the top folders that hold pictures, and "" if some lie loose."""
    listing = Listing(folder)
    return {"".join(listing.folders(path)[:1]) for path in listing.pictures}


def read_good(folder: str | Path) -> list[Picture]:
    """A plain folder's pictures; of class folders, the good class; of a marked set, the frames without any mark."""
    task = task_of(folder)
    if task == "anomaly":
        return [Picture.from_file(path) for path in pictures_in(folder)]
    if task == "locate":
        good = [frame.picture for frame in read_marked(folder).frames if not frame.marks().mask.any()]
        lack = "every picture has a marked defect"
    else:
        good = [picture for picture, label in read_classes(folder) if is_sound(label)]
        lack = "no class folder is named good, ok or clear"
    if not good:
        raise EdgeError(f"{printable(folder)}: {lack}; give a folder that holds pictures of good parts alone")
    return good


def read_classes(folder: str | Path) -> list[Example]:
    """Every picture below `folder`, labelled with the name of its top folder."""
    shown = printable(folder)
    paths = [(path, Path(os.path.relpath(path, folder)).parts) for path in pictures_in(folder)]
    if not paths:
        raise EdgeError(f"{shown}: holds no pictures; put each class's pictures in a folder named after it")
    Listing(folder).refuse_splits()
    if loose := [parts[0] for _, parts in paths if len(parts) == 1]:
        raise EdgeError(
            f"{shown}: {printable(loose[0])} is in no class folder ({len(loose)} such); "
            "put each picture in a folder named after its class"
        )
    spellings: dict[str, str] = {}  # `Good` and `good`, copied from two machines, are one class
    examples = []
    for path, parts in paths:
        name = unicodedata.normalize("NFC", printable(parts[0])).strip()
        examples.append(Example(Picture.from_file(path), spellings.setdefault(class_key(name), name)))
    return examples
