"""Teaching from photos that each show several parts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2

from edge.errors import EdgeError
from edge.files import write_atomically
from edge.learn.advice import listed
from edge.learn.dataset import Example
from edge.learn.progress import Progress, silent, worked
from edge.picture import Picture
from edge.vision.sheet import Tile, contact_sheet
from edge.vision.split import Cutout, split_parts

_SHEET_COLUMNS, _MOST_SHOWN, _MOST_DOUBTFUL_SHOWN = 11, 440, 44
_MOST_LINES = 300  # a JPEG is at most 65,535 pixels high
_TILE_SIDE = 288


class Handfuls(NamedTuple):
    examples: list[Example]
    doubtful: list[Example]  # labelled with the doubt
    empty: list[str]  # the photos in which no part was found
    unreadable: list[str]

    def summary(self) -> list[str]:
        counts = ", ".join(f"{count} {label}" for label, count in Counter(e.label for e in self.examples).items())
        doubts = Counter(example.label for example in self.doubtful)
        return [
            f"Split into {len(self.examples)} parts" + (f": {counts}" if counts else ""),
            *(f"Left out {count}: {doubt}" for doubt, count in doubts.items()),
            *([f"Warning: no part was found in {listed(self.empty)}"] if self.empty else []),
        ]

    def require(self, labels: set[str]) -> None:
        """Refuse to go on without one of these classes."""
        if missing := sorted(labels - {example.label for example in self.examples}):
            unreadable = f" (unreadable: {listed(self.unreadable, 1)})" if self.unreadable else ""
            raise EdgeError(
                f"--split found no whole, single part of class {missing[0]}{unreadable}; "
                "spread the parts out on a plain background, clear of the photo's rim, or leave --split out"
            )


def split_examples(photos: Sequence[Example], progress: Progress = silent) -> Handfuls:
    """Each part gets its photo's label, and is named by the photo and its number there."""

    def split(photo: Example) -> list[Cutout] | str:
        try:
            return split_parts(photo.picture)
        except EdgeError as error:
            return str(error)
        finally:
            photo.picture.release()

    found = Handfuls([], [], [], [])
    for photo, cutouts in zip(photos, worked(split, photos, "Splitting the photos", progress), strict=True):
        if isinstance(cutouts, str):
            found.unreadable.append(cutouts)
            continue
        if not cutouts:
            found.empty.append(photo.picture.source)
        for number, cutout in enumerate(cutouts, 1):
            cutout.picture.source = f"{photo.picture.source}#{number}"
            (found.doubtful if cutout.doubt else found.examples).append(
                Example(cutout.picture, cutout.doubt or photo.label)
            )
    return found


def write_crops(found: Handfuls, recipe: str | Path) -> Path:
    """A contact sheet beside the recipe, with lines for each class and for what was left out. Of many, a sample."""
    labels = dict.fromkeys(example.label for example in found.examples)
    most = max(_MOST_SHOWN // max(len(labels), 1), _SHEET_COLUMNS)
    groups = [(label, [each.picture for each in found.examples if each.label == label], most) for label in labels]
    groups.append(("left out", [each.picture for each in found.doubtful], _MOST_DOUBTFUL_SHOWN))
    lines = []
    for label, pictures, most in groups:
        tiles = [_tile(picture) for picture in pictures[:: len(pictures) // (most + 1) + 1]]
        heading = Tile(None, (label, f"{len(tiles)} of {len(pictures)} shown"))
        lines += [[heading, *tiles[at : at + _SHEET_COLUMNS]] for at in range(0, len(tiles), _SHEET_COLUMNS)]
    path = Path(f"{recipe}.crops.jpg")
    sheet = contact_sheet(lines[:_MOST_LINES] or [[Tile(None, ("no parts",))]])
    write_atomically(path, cv2.imencode(".jpg", sheet)[1].tobytes(), durable=False)
    return path


def _tile(picture: Picture) -> Tile:
    return Tile(picture.read(picture.shrink_to(_TILE_SIDE)), (Path(picture.source).name,))
