"""One product's folder. The files are the truth: where a picture lies says what it is."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from edge.errors import EdgeError
from edge.files import PICTURE_SUFFIXES, files_in, printable, write_atomically
from edge.learn.annotations.classes import MOST_CLASSES
from edge.learn.names import class_key, is_sound
from edge.nodes.display.teaching.naming import digest, folder_for, spelled_as
from edge.nodes.display.teaching.records import Kind, Lesson
from edge.nodes.display.teaching.sheets import Sheet
from edge.picture import Picture

Area = Literal["pile", "examples", "removed"]
CARD = "product.json"
OUR_NAME = re.compile(r"\d{8}-\d{12}-([0-9a-f]{16})\.\w+")  # when it came, and its id


class Card(Struct, kw_only=True):
    format: Literal[1] = 1
    name: str
    kind: Kind
    classes: list[str] = []
    passing: list[str] = []
    lessons: list[Lesson] = []
    corrects: str | None = None  # a recipe from elsewhere, whose corrections it collects


class Place(NamedTuple):
    area: Area
    label: str | None
    file: str


class Folder:
    """Not thread-safe."""

    def __init__(self, path: Path, card: Card) -> None:
        self.path, self.card = path, card
        self.examples = path / "examples"
        self._places: dict[str, Place] | None = None
        self._stamp: list[tuple[str, int]] = []
        self._defects: dict[str, set[str]] = {}

    def save(self) -> None:
        write_atomically(self.path / CARD, msgspec.json.format(msgspec.json.encode(self.card)))

    @property
    def places(self) -> dict[str, Place]:
        """By id, oldest first."""
        if self._places is None:
            self._stamp, self._defects = self._changed_at(), {}
            self._places = {key: place for _, key, place in sorted(self._scan())}
        return self._places

    def refresh(self, always: bool = False) -> None:
        """Notice what was copied in or taken out by hand."""
        if always or self._changed_at() != self._stamp:
            self._places = None

    def ids(self, area: Area) -> list[str]:
        return [key for key, place in self.places.items() if place.area == area]

    def file(self, picture: str) -> Path:
        if picture not in self.places:
            raise EdgeError(f"{self.card.name} has no such picture; load the page again")
        return Path(self.places[picture].file)

    def labels_of(self, picture: str) -> set[str]:
        """An example's class, or the defects of a board."""
        if self.card.kind == "parts":
            return {label} if (label := self.places[picture].label) else set()
        if picture not in self._defects:
            self._defects[picture] = Sheet.beside(self.file(picture)).defects
        return self._defects[picture]

    def passes(self, label: str) -> bool:
        return is_sound(label) or class_key(label) in map(class_key, self.card.passing)

    def enrol(self, label: str) -> str:
        """The class's one spelling."""
        label = spelled_as(label, self.card.classes)
        if label not in self.card.classes:
            if len(self.card.classes) >= MOST_CLASSES:
                raise EdgeError(f"{self.card.name} has {MOST_CLASSES} classes, the limit; use one of them")
            self.card.classes.append(label)
            self.save()
        return label

    def add(self, picture: str, data: bytes, suffix: str) -> None:
        """To the pile, unless it is there or an example. One that was removed comes back."""
        if picture not in self.places:
            places = self.places
            file = self.path / "pile" / f"{datetime.now(UTC):%Y%m%d-%H%M%S%f}-{picture}{suffix}"
            write_atomically(file, data)
            places[picture], self._stamp = Place("pile", None, str(file)), self._changed_at()
        elif self.places[picture].area == "removed":
            self.move(picture, "pile")

    def move(self, picture: str, area: Area, label: str | None = None, sheet: Sheet | None = None) -> None:
        """A board's marks go first, so that it never lies among the examples without them."""
        old = self.file(picture)
        label = label and self.enrol(label)
        name = old.name if OUR_NAME.fullmatch(old.name) else f"00000000-000000000000-{picture}{old.suffix}"
        new = self.path / area / (folder_for(label) if label else "") / name
        if self.card.kind == "boards":
            sheet = sheet or Sheet.beside(old)
            with suppress(EdgeError):  # a damaged picture can still be removed
                sheet.image_width, sheet.image_height = Picture.from_file(old).size
            sheet.save(new)
            self._defects.pop(picture, None)
        if new != old:
            new.parent.mkdir(parents=True, exist_ok=True)
            old.replace(new)
            if self.card.kind == "boards":
                old.with_suffix(".json").unlink(missing_ok=True)
        self.places[picture], self._stamp = Place(area, label, str(new)), self._changed_at()

    def sync(self) -> None:
        """Make the moves so far outlast a power cut."""
        for path, _ in self._changed_at():
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _changed_at(self) -> list[tuple[str, int]]:
        folders = [self.path / area for area in ("pile", "examples", "removed")]
        if self.card.kind == "parts" and self.examples.is_dir():
            folders += sorted(self.examples.iterdir())
        return [(str(folder), folder.stat().st_mtime_ns) for folder in folders if folder.is_dir()]

    def _scan(self) -> Iterator[tuple[str, str, Place]]:
        names = {class_key(folder_for(name)): name for name in self.card.classes}
        seen: set[str] = set()
        for area in ("examples", "pile", "removed"):
            root = self.path / area
            files, stems = files_in(root) if root.is_dir() else [], set()
            for file in files:
                stem, dot, suffix = file.rpartition(".")
                if dot + suffix.lower() not in PICTURE_SUFFIXES:
                    continue
                stems.add(stem)
                *folders, name = file[len(str(root)) + 1 :].split("/")  # pathlib would take most of the time
                label = None
                if area == "examples" and self.card.kind == "parts":
                    if not folders:
                        continue
                    label = names.setdefault(class_key(folders[0]), printable(folders[0]))
                ours = OUR_NAME.fullmatch(name)
                key = ours[1] if ours and ours[1] not in seen else digest(os.fsencode(file))
                seen.add(key)
                yield name, key, Place(area, label, file)  # type: ignore[arg-type]
            for file in files:  # the marks that a crash in `move` left behind
                if file.endswith(".json") and file[:-5] not in stems and OUR_NAME.fullmatch(file.rpartition(os.sep)[2]):
                    Path(file).unlink()
