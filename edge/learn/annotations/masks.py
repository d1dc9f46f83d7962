"""A mask for each picture, whose values are the lines of a class list."""

import re
from functools import partial
from pathlib import PurePath

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.files import printable
from edge.learn.annotations.classes import CLASS_LISTS, Classes, read_names
from edge.learn.annotations.listing import LABEL_FOLDERS, MASK_FOLDERS, PICTURE_FOLDERS, Album, Listing, Tell
from edge.learn.annotations.mask_file import WHITE, Colour, read_mask
from edge.learn.annotations.packed import PackedMask
from edge.learn.annotations.sizes import checked_size
from edge.learn.annotations.text import blaming, read_text
from edge.learn.marked import UNKNOWN, Marked, MarkedSet
from edge.learn.names import is_sound
from edge.parallel import in_parallel
from edge.picture import Picture

_SUFFIX = re.compile(r"[-_. ](masks?|gt|labels?|seg|segm|segmentation)$", re.IGNORECASE)


def find(listing: Listing) -> list[str]:
    filed = [path for path in listing.pictures if (MASK_FOLDERS | LABEL_FOLDERS).intersection(listing.folders(path))]
    others = sorted(set(listing.pictures).difference(filed))
    # `mask` and `labels` could be classes, too, but not beside `images` or loose pictures.
    if filed and any(
        PICTURE_FOLDERS.intersection(listing.folders(path)) or not listing.folders(path) for path in others
    ):
        return filed
    suffixed = [path for path in listing.pictures if _stem(path) != PurePath(path).stem]
    album = Album(listing, listing.pictures if suffixed else [])
    return suffixed if any(album.matches(_stem(path)) for path in suffixed) else []


def read(listing: Listing, files: list[str], tell: Tell) -> MarkedSet:
    album = Album(listing, sorted(set(listing.pictures).difference(files)))
    paths = album.paired(
        (album.beside(path, None if album.matches(PurePath(path).stem) else _stem(path)), path) for path in files
    )
    if missing := [picture for picture in album.pictures if picture not in paths]:
        raise EdgeError(
            f"{printable(missing[0])}: has no mask ({len(missing)} such), so it may hold unmarked defects; "
            "give it one, all black if it is flawless, or move it out"
        )
    source = listing.find("labelmap.txt", *CLASS_LISTS)
    names, colours = _class_list(source)
    in_order = [paths[picture] for picture in album.pictures]
    masks = list(in_parallel(partial(read_mask, classes=len(names), colours=colours), in_order))
    if not is_sound(names[0]):
        # Either the background has a name of its own, or it was left out. Only the latter uses the highest value.
        if len(names) == 1 or any(len(names) in mask.values for mask in masks):
            names = ["background", *names]
        else:
            tell(
                f"{printable(source or '')}: {names[0]!r} is taken as the background; if not, put `background` above it"
            )
            names[0] = "background"
    classes = Classes(names)
    values = [classes.value(name) for name in names]

    def frame(job: tuple[str, str, PackedMask]) -> Marked:
        picture, path, mask = Picture.from_file(job[0]), job[1], job[2]
        with blaming(path):
            checked_size(picture, mask.size)
            meaning = _meaning(mask, values, source)
            marked = [value for value in sorted(mask.values) if meaning[value] not in (0, UNKNOWN)]
            defects = [(int(meaning[value]), box) for value in marked for box in mask.regions(value)]
        return Marked(picture, partial(mask.marks, defects, meaning))

    frames = list(in_parallel(frame, list(zip(album.pictures, in_order, masks, strict=True))))
    return MarkedSet(tuple(classes.names), frames)


def _meaning(mask: PackedMask, values: list[int], source: str | None) -> Array:
    """Our value for each of the file's. White is Pascal VOC's void rim around classes, or else the only class."""
    meaning = np.zeros(WHITE + 1, np.uint8)
    meaning[: len(values)] = values[: WHITE + 1]
    unknown = {value for value in mask.values if value >= len(values)}
    if mask.values != {WHITE}:
        meaning[WHITE] = UNKNOWN
        unknown -= {WHITE}
    elif len(values) == 2:
        meaning[WHITE], unknown = values[1], set()
    if unknown:
        known = f"{printable(source)} names only 0 to {len(values) - 1}" if source else "there is no classes.txt"
        raise EdgeError(
            f"has the value {min(unknown)}, but {known}; list a class for each value, the background first, "
            "or repaint the mask without smoothing and save it as PNG"
        )
    return meaning


def _class_list(path: str | None) -> tuple[list[str], dict[Colour, int]]:
    if path is None:
        return ["background", "defect"], {}
    if not path.lower().endswith("labelmap.txt"):
        return read_names(path), {}
    with blaming(path):  # CVAT's, with lines like `knot:128,0,0::`
        rows = [line.split(":") for line in read_text(path).splitlines() if line.strip() and line[0] != "#"]
        if odd := next((row[0] for row in rows if len(row) == 1), None):
            raise EdgeError(
                f"the line {odd[:40]!r} is not like `knot:128,0,0::`, and would shift the classes; remove it"
            )
        rows.sort(key=lambda row: not is_sound(row[0]))
        if not is_sound(rows[0][0]):
            rows.insert(0, ["background", "0,0,0"])
        names = [row[0] for row in rows]
        Classes(names)  # refuses too many
        return names, {tuple(map(int, row[1].split(","))): at for at, row in enumerate(rows) if any(row[1:2])}


def _stem(path: str) -> str:
    return _SUFFIX.sub("", PurePath(path).stem)
