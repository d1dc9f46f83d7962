"""The products in the teaching folder."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

from edge.errors import EdgeError
from edge.files import printable
from edge.learn.names import class_key, is_sound
from edge.messages import CLEAR
from edge.nodes.display.teaching.folder import CARD, Card, Folder
from edge.nodes.display.teaching.naming import folder_for, tidy
from edge.nodes.display.teaching.records import Class, Kind, Product
from edge.nodes.display.teaching.stored import read_stored


class Products:
    def __init__(self, root: Path) -> None:
        self.root, self._lock = root, RLock()
        self._folders: dict[Path, Folder] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except OSError as error:
                place = printable(error.filename or self.root)
                raise EdgeError(f"{place}: {error.strerror}; check the disk, and try again") from error

    @contextmanager
    def opened(self, name: str) -> Iterator[Folder]:
        with self.locked():
            if not (folder := self.find(name)):
                raise EdgeError(f"there is no product {name!r}; choose another, or make it")
            yield folder

    def all(self) -> list[Folder]:
        paths = sorted(card.parent for card in self.root.glob(f"[!.]*/{CARD}"))
        self._folders = {
            path: self._folders.get(path) or Folder(path, read_stored(path / CARD, Card)) for path in paths
        }
        for folder in self._folders.values():
            folder.refresh()
        return list(self._folders.values())

    def find(self, name: str) -> Folder | None:
        return next((each for each in self.all() if class_key(each.card.name) == class_key(name)), None)

    def create(self, name: str, kind: Kind, corrects: str | None = None) -> Folder:
        path = self.root / folder_for(name := tidy(name))
        if self.find(name) or (path / CARD).exists():
            raise EdgeError(f"there is a product {name!r} already; choose another name")
        Folder(path, Card(name=name, kind=kind, corrects=corrects)).save()
        return next(each for each in self.all() if each.path == path)


def described(folder: Folder) -> Product:
    card, examples = folder.card, folder.ids("examples")
    counts = Counter(label for picture in examples for label in folder.labels_of(picture) or (CLEAR,))
    return Product(
        name=card.name,
        kind=card.kind,
        pile=len(folder.ids("pile")),
        examples=len(examples),
        classes=[
            Class(name, counts[name], folder.passes(name), is_sound(name)) for name in sorted(counts, key=class_key)
        ],
        lessons=card.lessons[::-1],
        warning=card.corrects
        and (
            f"The recipe {card.corrects} was not taught here, so its pictures are missing. A recipe taught on "
            "corrections alone forgets all that it knew. Add its pictures, or new ones of every kind, before you train."
        ),
    )
