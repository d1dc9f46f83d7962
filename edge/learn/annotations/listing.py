"""The files of a marked set, and which picture each annotation belongs to."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path, PurePath, PureWindowsPath

from edge.errors import EdgeError
from edge.files import PICTURE_SUFFIXES, files_in, printable
from edge.learn.annotations.text import opening
from edge.learn.names import class_key

Tell = Callable[[str], None]  # hears what a reader took for granted
PICTURE_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages"})
MASK_FOLDERS = frozenset({"masks", "mask", "segmentationclass", "segmentationclasspng", "ground_truth", "gt"})
LABEL_FOLDERS = frozenset({"labels", "annotations", "ann"})
_LAYOUT = PICTURE_FOLDERS | MASK_FOLDERS | LABEL_FOLDERS
# What CVAT and LabelMe export beside class masks: masks of instances, and previews.
_BY_PRODUCTS = re.compile(r"segmentationobject.*|.*visualization")


class Listing:
    """The files below a folder. For one like `images/train`, also those in `labels/train` and its kin."""

    def __init__(self, folder: str | Path) -> None:
        self.folder, self.shown = Path(folder), printable(folder)
        self._folders = {path: Path(path).relative_to(folder).parts[:-1] for path in files_in(folder)}
        whole = self.folder.resolve()
        if class_key(whole.parent.name) in PICTURE_FOLDERS:
            self._add_kin(whole.parents[1], whole.name)
        self.files = [path for path in self._folders if not any(map(_BY_PRODUCTS.fullmatch, self.folders(path)))]
        self.pictures = self.ending(*PICTURE_SUFFIXES)

    def ending(self, *suffixes: str) -> list[str]:
        return [path for path in self.files if path.lower().endswith(suffixes)]

    def starting_like(self, suffix: str, pattern: re.Pattern[bytes]) -> list[str]:
        """One format's files. If there are any, also those named like a picture: a damaged one must not go unseen."""
        files = self.ending(suffix)
        alike = {path for path in files if pattern.search(opening(path))}
        stems = {class_key(PurePath(path).stem) for path in self.pictures} if alike else set()
        return [path for path in files if path in alike or class_key(PurePath(path).stem) in stems]

    def folders(self, path: str) -> tuple[str, ...]:
        """The keys of the folders between the set's and this file."""
        return tuple(map(class_key, self._folders[path]))

    def find(self, *names: str) -> str | None:
        """The file with the first of `names` in the set, or else just above it, where splits share one."""
        whole = self.folder.resolve()
        above = whole.parents[: 2 if class_key(whole.parent.name) in PICTURE_FOLDERS else 1]
        inside = {PurePath(path).name.lower(): path for path in sorted(self.files, key=len, reverse=True)}
        shared = (str(folder / name) for folder in above for name in names if os.access(folder / name, os.R_OK))
        return next((inside[name] for name in names if name in inside), None) or next(shared, None)

    def refuse_splits(self) -> None:
        """Teaching on all of `train/` and `test/` would leave nothing to judge by."""
        places = {self._folders[path] for path in self.pictures} - {()}
        tops = {place[:1] for place in places}
        below_images = {place[:2] for place in places if class_key(place[0]) in PICTURE_FOLDERS}
        for folders in (tops, below_images):
            splits = {class_key(each[-1]): each for each in folders}
            if "train" in splits and splits.keys() & {"test", "val", "valid", "validation"}:
                train = printable(Path(self.folder, *splits["train"]))
                raise EdgeError(
                    f"{self.shown}: is split into sets, not classes; teach with {train}, and evaluate on another set"
                )

    def _add_kin(self, root: Path, split: str) -> None:
        for kin in sorted(root.iterdir()):
            if class_key(kin.name) in MASK_FOLDERS | LABEL_FOLDERS and kin.is_dir():
                for path in files_in(kin):
                    first, *rest = Path(path).relative_to(kin).parts
                    if first == split or first.endswith(f"_{split}.json"):
                        self._folders[path] = (kin.name, *rest[:-1])


class Album:
    """Finds pictures by name, whatever the letter case, the suffix or the machine that a path was written on."""

    def __init__(self, listing: Listing, pictures: Sequence[str]) -> None:
        self._listing, self.pictures = listing, pictures
        self._by_tail: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in pictures:
            for name in (PurePath(path).name, PurePath(path).stem):
                for tail in _tails(listing.folders(path), name):
                    self._by_tail[tail].append(path)

    def matches(self, name: str, folders: Iterable[str] = ()) -> list[str]:
        """The pictures called `name` that share the most of `folders`."""
        return next((self._by_tail[tail] for tail in _tails(folders, name) if tail in self._by_tail), [])

    def beside(self, annotation: str, stem: str | None = None, written: str = "") -> str:
        """The picture that is named like the file `annotation`, or else the one whose path is `written` in it."""
        stem = stem or PurePath(annotation).stem
        found = self.matches(stem, self._listing.folders(annotation))
        if len(found) != 1 and written:
            found = self._at(written) or found
        return self._only(found, annotation, stem)

    def written(self, path: str, annotation: str) -> str:
        """The picture whose path is written in the file `annotation`."""
        return self._only(self._at(path), annotation, path)

    def paired(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Each picture's annotation, from pairs of the two."""
        annotations: dict[str, str] = {}
        for picture, annotation in pairs:
            if (other := annotations.setdefault(picture, annotation)) != annotation:
                raise EdgeError(
                    f"{printable(picture)}: is marked by both {printable(other)} and {printable(annotation)}; keep one"
                )
        return annotations

    def tell_unmarked(self, marked: Container[str], fate: str, tell: Tell) -> None:
        """A picture without an annotation may as well be one that nobody has looked at."""
        if missing := [picture for picture in self.pictures if picture not in marked]:
            tell(
                f"Warning: {len(missing)} of {len(self.pictures)} pictures {fate}; the first is {printable(missing[0])}"
            )

    def _at(self, written: str) -> list[str]:
        path = PureWindowsPath(written)  # takes either slash
        return self.matches(path.name, path.parts[:-1]) or self.matches(path.stem, path.parts[:-1])

    def _only(self, found: Sequence[str], annotation: str, name: str) -> str:
        if not found:
            raise EdgeError(
                f"{printable(annotation)}: marks {printable(name)}, but {self._listing.shown} has no such picture; "
                "add the picture, or remove its annotation"
            )
        if len(found) > 1:
            raise EdgeError(
                f"{printable(annotation)}: fits both {printable(found[0])} and {printable(found[1])}; "
                "give each picture a name of its own"
            )
        return found[0]


def _tails(folders: Iterable[str], name: str) -> list[tuple[str, ...]]:
    """The whole path, then ever shorter ends of it, without the folders that only part pictures from marks."""
    parts = ("/", *(key for key in map(class_key, folders) if key not in _LAYOUT), class_key(name))
    return [parts[start:] for start in range(len(parts))]
