"""A corrected verdict, in the archive and among the examples: in both or in neither, whenever the node is killed."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, structs

from edge.archive import Archive, Entry
from edge.errors import EdgeError
from edge.files import write_atomically
from edge.inspection.recipe import read_recipe
from edge.learn.marked import LEAST_PIXELS
from edge.learn.names import class_key, is_sound
from edge.messages import CLEAR, Box, BusVerdict
from edge.nodes.display.teaching import intake
from edge.nodes.display.teaching.folder import Folder
from edge.nodes.display.teaching.marking import MOST_MARKS, mark_board
from edge.nodes.display.teaching.naming import MOST_LETTERS, spelled_as
from edge.nodes.display.teaching.products import Products, described
from edge.nodes.display.teaching.records import Kind, Mark
from edge.nodes.display.teaching.sheets import clipped
from edge.nodes.display.teaching.stored import read_stored
from edge.picture import Picture

ANOMALY = "anomaly"  # the label of a defect without a name


class _Intent(Struct):
    station: str
    run: str
    seq: int
    label: str | None
    before: str | None
    product: str | None
    format: Literal[1] = 1


class Corrections:
    """The intent is written first. Carrying it out twice is harmless, so the next start finishes it."""

    def __init__(self, products: Products, archive: Archive) -> None:
        self._products, self._archive = products, archive
        self._pending = products.root / ".correction.json"
        with suppress(EdgeError), products.locked():  # on a full disk, the next correction tries again
            self._finish()

    def correct(self, entry_id: int, label: str | None, recipe_name: str, recipe: Path | None) -> str:
        with self._products.locked():
            self._finish()
            if not (entry := self._archive.entry(entry_id)):
                raise EdgeError("this part is no longer in the archive; correct a newer one")
            verdict = entry.verdict
            folder = self._product_of(recipe_name, verdict)
            if label is not None:
                label = spelled_as(label, folder.card.classes if folder else ())
                if not folder and entry.photo_boxes:
                    folder = self._adopt(recipe_name, recipe, verdict)
            product = folder.card.name if folder else None
            intent = _Intent(entry.station, verdict.run, verdict.seq, label, entry.correction, product)
            write_atomically(self._pending, msgspec.json.encode(intent))
            return self._finish()

    def labels_for(self, recipe_name: str, recipe: Path | None) -> list[str]:
        with self._products.locked():
            folder = self._product_of(recipe_name, None)
            product = described(folder) if folder else None
        labels = [each.name for each in sorted(product.classes, key=lambda c: not c.passes)] if product else []
        if product and product.kind == "boards":
            labels.insert(0, CLEAR)
        if recipe and (not product or product.warning):
            model = read_recipe(recipe).model
            labels = [*model.passing, *getattr(model, "classes", ()), *labels]
        labels = list(dict.fromkeys(spelled_as(label, labels) for label in labels if len(label) <= MOST_LETTERS))
        return [*labels, ANOMALY] if len(labels) == 1 else labels

    def _product_of(self, recipe_name: str, verdict: BusVerdict | None) -> Folder | None:
        """Where the part is already; else by the recipe's id; else by name, as a moved threshold changes the id."""
        folders = self._products.all()
        found = []
        if verdict:
            found += [each for each in folders if verdict.recipe in (lesson.id for lesson in each.card.lessons)]
        found += [each for each in folders if recipe_name in (lesson.name for lesson in each.card.lessons)]
        found += [each for each in folders if each.card.corrects == (recipe_name or "unknown")]
        found += [each for each in folders if each.card.name == recipe_name and each.card.lessons]
        holders = [each for each in folders if verdict and intake.view_id(verdict, 0) in each.places]
        return next(iter([each for each in found if each in holders] or holders or found), None)

    def _adopt(self, recipe_name: str, recipe: Path | None, verdict: BusVerdict) -> Folder:
        """A product for the corrections of a recipe that was taught elsewhere."""
        recipe_name, taught = recipe_name or "unknown", read_recipe(recipe) if recipe else None
        has_places = taught.task != "classify" if taught else bool(verdict.defects) or verdict.label in (CLEAR, ANOMALY)
        kind: Kind = "boards" if has_places else "parts"
        name, number = f"{recipe_name[:40]} corrections", 1
        while self._products.find(name):
            name = f"{recipe_name[:40]} corrections {(number := number + 1)}"
        folder = self._products.create(name, kind, recipe_name)
        folder.card.passing = [each for each in taught.passing if not is_sound(each)] if taught else []
        folder.save()
        return folder

    def _finish(self) -> str:
        if not self._pending.exists():
            return ""
        intent = read_stored(self._pending, _Intent)
        try:
            sentence = self._carry_out(intent)
        except (EdgeError, OSError):
            with suppress(EdgeError, OSError):  # if going back fails too, the intent waits
                self._carry_out(structs.replace(intent, label=intent.before))
                self._pending.unlink()
            raise
        self._pending.unlink()
        return sentence

    def _carry_out(self, intent: _Intent) -> str:
        if not (entry := self._archive.find(intent.station, intent.run, intent.seq)):
            return "This part is no longer in the archive."
        if entry.correction != intent.label:
            self._archive.correct(entry.id, intent.label)
        folder = self._products.find(intent.product) if intent.product else None
        sentence = self._teach(folder, entry, intent.label) if folder else None
        if folder:
            folder.sync()
        if intent.label is None:
            return "The correction is undone."
        return f"Recorded as {intent.label}. {sentence or 'No picture of it was kept, so it teaches nothing.'}"

    def _teach(self, folder: Folder, entry: Entry, label: str | None) -> str | None:
        verdict, product = entry.verdict, folder.card.name
        photos = self._archive.photos(entry.id) if label else []
        for view, photo in enumerate(photos):
            folder.add(*intake.from_photo(intake.view_id(verdict, view), photo))
        views = {key: view for view in range(64) if (key := intake.view_id(verdict, view)) in folder.places}
        if label is None or not views:
            for picture in views:
                folder.move(picture, "removed")
            return None
        doubt = next((photo.doubt for photo in photos if photo.doubt), None)
        if folder.card.kind == "parts":
            good = [each.name for each in described(folder).classes if each.passes]
            label = good[0] if label == CLEAR and len(good) == 1 else label  # what an anomaly recipe calls that class
            # A defect need not show in every view of a long part.
            named = not doubt and label != ANOMALY and (len(views) == 1 or folder.passes(label))
            for picture in views:
                folder.move(picture, "examples" if named else "pile", label if named else None)
            return f"It is now an example for {product}." if named else f"It waits in the pile of {product} for a name."
        confirmed = bool(verdict.defects) and label != ANOMALY and class_key(label) == class_key(verdict.label or "")
        confirmed &= len(photos) == len(views)  # or nothing tells where the boxes lie
        done = not doubt and (is_sound(label) or confirmed)
        for picture, view in views.items():
            size = Picture.from_file(folder.file(picture)).size
            marks = [] if is_sound(label) or not photos else _marks(verdict, photos[view].box, size, confirmed)
            mark_board(folder, picture, marks, done, needs_boxes=not done)
        return f"It is now an example for {product}." if done else f"Draw its boxes in the pile of {product}."


def _marks(verdict: BusVerdict, shown: Box, size: tuple[int, int], confirmed: bool) -> list[Mark]:
    """The defects that one view shows, in its picture's pixels."""
    scale, marks = size[0] / shown[2], []
    for defect in verdict.defects[:MOST_MARKS]:
        x, y = (round((defect.box[axis] - shown[axis]) * scale) for axis in (0, 1))
        width, height = (max(4, round(side * scale)) for side in defect.box[2:])
        if (box := clipped((x, y, width, height), size)) and box[2] * box[3] >= LEAST_PIXELS:
            marks.append(Mark(box, defect.label if confirmed else None))
    return marks
