"""Labelled pictures, from a folder for each class."""

import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

from edge.errors import EdgeError
from edge.files import pictures_in, printable
from edge.picture import Picture


class Example(NamedTuple):
    picture: Picture
    label: str


def class_key(name: str) -> str:
    """What is left of a class name when letter case and the encoding of accents are put aside."""
    return unicodedata.normalize("NFC", name).casefold().strip()


def read_classes(folder: str | Path) -> list[Example]:
    """Every picture below `folder`, labelled with the name of its top folder."""
    shown = printable(folder)
    paths = [(path, Path(os.path.relpath(path, folder)).parts) for path in pictures_in(folder)]
    if not paths:
        raise EdgeError(f"{shown}: holds no pictures; put each class's pictures in a folder named after it")
    splits = {class_key(parts[0]): parts[0] for _, parts in paths if len(parts) > 1}
    if "train" in splits and splits.keys() & {"test", "val", "valid", "validation"}:
        train = printable(Path(folder, splits["train"]))
        raise EdgeError(f"{shown}: is split into sets, not classes; teach with {train}, and evaluate on another set")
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
