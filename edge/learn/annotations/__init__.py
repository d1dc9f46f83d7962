"""Pictures with their defects marked, as labelling tools export them. A format is one module and one line here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from edge.errors import EdgeError
from edge.learn.annotations import coco, labelme, masks, voc, yolo
from edge.learn.annotations.listing import Listing, Tell
from edge.learn.marked import MarkedSet


class Format(NamedTuple):
    name: str
    find: Callable[[Listing], list[str]]  # its files, if any
    read: Callable[[Listing, list[str], Tell], MarkedSet]


# Where a folder has several, the first one wins: it outlines defects best.
FORMATS = (
    Format("masks", masks.find, masks.read),
    Format("LabelMe", labelme.find, labelme.read),
    Format("COCO", coco.find, coco.read),
    Format("Pascal VOC", voc.find, voc.read),
    Format("YOLO", yolo.find, yolo.read),
)


def is_marked(folder: str | Path) -> bool:
    listing = Listing(folder)
    return any(each.find(listing) for each in FORMATS)


def read_marked(folder: str | Path, tell: Tell = lambda note: None) -> MarkedSet:
    """Every annotation is checked now, so `marks()` never fails. `tell` hears what was taken for granted."""
    listing = Listing(folder)
    listing.refuse_splits()
    for name, find, read in FORMATS:
        if files := find(listing):
            marked = read(listing, files, tell)
            if not marked.frames:
                raise EdgeError(f"{listing.shown}: its {name} files list no picture; export them again")
            clear = sum(not frame.marks().defects for frame in marked.frames)
            tell(f"Marks: {name}; {clear} of {len(marked.frames)} pictures have no defect, and count as clear")
            return marked
    raise EdgeError(
        f"{listing.shown}: has no marked defects; "
        "give images/ with masks/, or with YOLO, Pascal VOC, COCO or LabelMe files"
    )
