"""All that the display can ask of teaching. The answers' types are in `records`."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from edge.archive import Archive
from edge.commands import Photo
from edge.config.grading import GradingConfig
from edge.decoding import Encoded, encode
from edge.errors import EdgeError
from edge.learn.names import is_sound
from edge.messages import CLEAR, Box, BusVerdict
from edge.nodes.display.teaching import intake, marking, plans
from edge.nodes.display.teaching.corrections import Corrections
from edge.nodes.display.teaching.folder import Area
from edge.nodes.display.teaching.jobs import Jobs
from edge.nodes.display.teaching.naming import tidy
from edge.nodes.display.teaching.products import Products, described
from edge.nodes.display.teaching.records import Added, Group, Item, Job, Kind, Mark, Page, Product
from edge.nodes.display.teaching.sheets import clipped
from edge.picture import Picture

_LONGEST_PAGE = 500


class Teaching:
    """Every method blocks, is thread-safe, and raises EdgeError. A `product` is a name, and a `picture` an id."""

    def __init__(self, folder: Path, archive: Archive) -> None:
        self._products, self._archive = Products(folder), archive
        self._jobs = Jobs(folder / ".work")
        self._corrections = Corrections(self._products, archive)

    def close(self) -> None:
        self.cancel()

    def products(self) -> list[Product]:
        with self._products.locked():
            return [described(folder) for folder in self._products.all()]

    def product(self, product: str) -> Product:
        with self._products.opened(product) as folder:
            return described(folder)

    def create(self, name: str, kind: Kind) -> Product:
        with self._products.locked():
            return described(self._products.create(name, kind))

    def remove_product(self, product: str) -> None:
        """Its folder moves to `.removed`."""
        with self._products.opened(product) as folder:
            if (job := self.job()) and job.state == "running" and job.product == folder.card.name:
                raise EdgeError(f"{product} is being worked on; wait, or cancel that")
            (aside := self._products.root / ".removed" / secrets.token_hex(4)).mkdir(parents=True)
            folder.path.rename(aside / folder.path.name)
            self._products.all()

    def set_passing(self, product: str, classes: Sequence[str]) -> None:
        """The classes that pass, or the defects that are allowed. `good`, `ok` and `clear` always do."""
        with self._products.opened(product) as folder:
            folder.card.passing = [folder.enrol(name) for name in classes if not is_sound(name)]
            folder.save()

    def add_upload(self, product: str, name: str, data: bytes, label: str | None = None, split: bool = False) -> Added:
        """One file, to the pile or, with a `label` such as its folder's name, to the examples.

        `split` cuts out each of several parts. A file that is no picture is reported in `left_out`.
        """
        label = None if label is None else tidy(label)
        try:
            incoming, left_out = intake.from_upload(name, data, split)
        except EdgeError as error:
            return Added(left_out=[str(error)])
        return self._add(product, incoming, label, left_out)

    def add_photos(self, product: str, verdict: BusVerdict, photos: Sequence[Photo], label: str | None = None) -> Added:
        """One part from under the camera. Doubtful pictures are left out. Raises once the pile is full."""
        fair = {intake.view_id(verdict, view): photo for view, photo in enumerate(photos) if not photo.doubt}
        incoming = [intake.from_photo(key, photo) for key, photo in fair.items()]
        return self._add(product, incoming, label, list({photo.doubt for photo in photos if photo.doubt}))

    def pile(self, product: str, offset: int = 0, limit: int = 100) -> Page:
        return self._page(product, "pile", None, offset, limit)

    def examples(self, product: str, label: str | None = None, offset: int = 0, limit: int = 100) -> Page:
        return self._page(product, "examples", label, offset, limit)

    def picture(self, product: str, picture: str, longest_side: int = 256, box: Box | None = None) -> bytes:
        """An upright JPEG of the picture, or of a box of it. An id's pixels never change."""
        with self._products.opened(product) as folder:
            whole = Picture(picture, Encoded(picture, folder.file(picture).read_bytes()))
        if not (shown := clipped(box or whole.box, whole.size)):
            raise EdgeError(f"the box {box} is outside the picture; give one within it")
        return encode(whole.read(max(1, max(shown[2:]) / max(longest_side, 16)), shown), "jpeg")

    def board(self, product: str, picture: str) -> Item:
        """One picture, with its size and marks."""
        with self._products.opened(product) as folder:
            return marking.item(folder, picture)

    def groups(self, product: str) -> list[Group]:
        """Those of the last `start_grouping`, less what has been named or removed since. The largest first."""
        with self._products.opened(product) as folder:
            return plans.open_groups(folder)

    def name(self, product: str, items: Sequence[str], label: str) -> None:
        """Name these `Item.id`s, from a group, the pile or the examples.

        A region or a whole board that is named `clear` is no defect. A board becomes an example with its last suspect.
        """
        with self._products.opened(product) as folder:
            marking.name_items(folder, items, tidy(label))

    def mark(self, product: str, picture: str, marks: Sequence[Mark], done: bool = True) -> None:
        """Replace a board's marks. If `done` it is an example, on which marks without a label are unknown ground."""
        with self._products.opened(product) as folder:
            marking.mark_board(folder, picture, marks, done)

    def remove(self, product: str, pictures: Sequence[str]) -> None:
        """From the pile or the examples. They are moved aside, and `to_pile` brings them back."""
        self._move(product, pictures, "removed")

    def to_pile(self, product: str, items: Sequence[str]) -> None:
        """Undoes `name` and `remove`. A region becomes a suspect again."""
        self._move(product, items, "pile")

    def start_grouping(self, product: str, recipe: Path | None = None) -> Job:
        """Suspects on boards come from the product's newest recipe, else from `recipe`, else from what is rare."""
        with self._products.opened(product) as folder:
            return self._jobs.start("group", folder.card.name, plans.grouping(self._products, folder, recipe))

    def start_training(self, product: str, afresh: bool = False) -> Job:
        """A product with a `warning` is refused unless `afresh`. The finished job has the `lesson`."""
        with self._products.opened(product) as folder:
            return self._jobs.start("train", folder.card.name, plans.training(self._products, folder, afresh))

    def start_trial(self, product: str, lesson: str, station: str, grading: GradingConfig | None = None) -> Job:
        """Judge the station's recent parts in the archive again. `grading` is None where its rules are not known."""
        with self._products.opened(product) as folder:
            plan = plans.trial(folder, lesson, self._archive, station, grading)
            return self._jobs.start("trial", folder.card.name, plan)

    def job(self) -> Job | None:
        """The one that is running, or else the last."""
        return self._jobs.latest()

    def cancel(self) -> None:
        self._jobs.cancel()

    def recipe_path(self, product: str, lesson: str) -> Path:
        """The file to put live, under the name `lesson`."""
        with self._products.opened(product) as folder:
            return plans.recipe_path(folder, lesson)

    def correct(self, entry_id: int, label: str | None, recipe_name: str, recipe: Path | None = None) -> str:
        """Record what a part really was, or with None undo that, and make its pictures examples. Returns a sentence.

        `recipe` is the file that judged it, if at hand.
        """
        return self._corrections.correct(entry_id, label, recipe_name, recipe)

    def labels_for(self, recipe_name: str, recipe: Path | None = None) -> list[str]:
        """What a verdict of this recipe can be corrected to, the passing ones first."""
        return self._corrections.labels_for(recipe_name, recipe)

    def _add(self, product: str, incoming: list[intake.Incoming], label: str | None, left_out: list[str]) -> Added:
        added = Added(left_out=left_out)
        with self._products.opened(product) as folder:
            if label and folder.card.kind == "boards" and not is_sound(label):
                label = None  # its defects need boxes
            if not label and len(folder.ids("pile")) + len(incoming) > intake.MOST_IN_PILE:
                raise EdgeError(f"the pile is full at {intake.MOST_IN_PILE} pictures; name or remove some")
            for each in incoming:
                area = place.area if (place := folder.places.get(each.id)) else None
                if area == "examples" or (area == "pile" and not label):
                    added.duplicates += 1
                    continue
                folder.add(*each)
                added.pictures.append(each.id)
            if label:
                marking.name_items(folder, added.pictures, label)
        return added

    def _page(self, product: str, area: Area, label: str | None, offset: int, limit: int) -> Page:
        with self._products.opened(product) as folder:
            ids = [each for each in folder.ids(area) if not label or label in (folder.labels_of(each) or (CLEAR,))]
            shown = ids[::-1][max(offset, 0) :][: min(max(limit, 0), _LONGEST_PAGE)]
            return Page([marking.item(folder, each) for each in shown], len(ids))

    def _move(self, product: str, items: Sequence[str], area: Area) -> None:
        with self._products.opened(product) as folder:
            marking.move_items(folder, items, area)
