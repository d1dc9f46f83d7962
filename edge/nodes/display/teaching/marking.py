"""Naming pictures and regions, and drawing boxes."""

from collections import defaultdict
from collections.abc import Sequence

from edge.errors import EdgeError
from edge.learn.marked import LEAST_PIXELS
from edge.learn.names import class_key, is_sound
from edge.messages import CLEAR, Box
from edge.nodes.display.teaching.folder import Area, Folder
from edge.nodes.display.teaching.records import Item, Mark
from edge.nodes.display.teaching.sheets import UNKNOWN, Sheet, clipped
from edge.picture import Picture

MOST_MARKS = 200
_MOST_LAYERS = 20  # how many times over its boxes may cover a board


def region(picture: str, box: Box) -> Item:
    return Item(id="_".join((picture, *map(str, box))), picture=picture, box=box)


def item(folder: Folder, picture: str) -> Item:
    file = folder.file(picture)
    if folder.card.kind == "parts":
        return Item(id=picture, picture=picture, label=folder.places[picture].label)
    sheet = Sheet.beside(file)
    try:
        size = Picture.from_file(file).size
    except EdgeError:  # it can still be listed, and removed
        size = None
    return Item(id=picture, picture=picture, marks=sheet.marks, size=size, needs_boxes="needs_boxes" in sheet.flags)


def name_items(folder: Folder, items: Sequence[str], label: str) -> None:
    by_picture = _by_picture(folder, items)
    if folder.card.kind == "parts":
        for picture in by_picture:
            folder.move(picture, "examples", label)
        return
    if not is_sound(label) and any(picture in chosen for picture, chosen in by_picture.items()):
        raise EdgeError(f"a whole board can only be called {CLEAR}; draw a box around each {label}")
    label = _defect(folder, label)
    for picture, chosen in by_picture.items():
        sheet, whole = Sheet.beside(folder.file(picture)), picture in chosen
        if whole:
            sheet.flags.pop("needs_boxes", None)
        sheet.mark([Mark(m.box, label) if whole or region(picture, m.box).id in chosen else m for m in sheet.marks])
        stays = folder.places[picture].area == "examples"
        folder.move(picture, "examples" if stays or sheet.is_settled else "pile", sheet=sheet)


def move_items(folder: Folder, items: Sequence[str], area: Area) -> None:
    for picture, chosen in _by_picture(folder, items).items():
        sheet = None
        if area == "pile" and picture not in chosen:
            sheet = Sheet.beside(folder.file(picture))
            sheet.mark([Mark(mark.box) if region(picture, mark.box).id in chosen else mark for mark in sheet.marks])
        folder.move(picture, area, sheet=sheet)


def mark_board(folder: Folder, picture: str, marks: Sequence[Mark], done: bool, needs_boxes: bool = False) -> None:
    if folder.card.kind != "boards":
        raise EdgeError(f"{folder.card.name} is taught with whole parts; name the picture instead of drawing on it")
    sheet, size = Sheet.beside(file := folder.file(picture)), Picture.from_file(file).size
    boxes = [box for mark in marks if (box := clipped(mark.box, size)) and box[2] * box[3] >= LEAST_PIXELS]
    if len(boxes) < len(marks):
        raise EdgeError(f"a box is outside the picture, or under {LEAST_PIXELS} pixels; draw it again")
    if len(boxes) > MOST_MARKS or sum(box[2] * box[3] for box in boxes) > _MOST_LAYERS * size[0] * size[1]:
        raise EdgeError(f"there are over {MOST_MARKS} boxes, or {_MOST_LAYERS} deep, the limits; mark each defect once")
    labels = [None if mark.label is None else _defect(folder, mark.label) for mark in marks]
    sheet.mark(list(map(Mark, boxes, labels)))
    if needs_boxes:
        sheet.flags["needs_boxes"] = True
    elif done:
        sheet.flags.pop("needs_boxes", None)
    folder.move(picture, "examples" if done else "pile", sheet=sheet)


def _defect(folder: Folder, label: str) -> str:
    if class_key(label) in (UNKNOWN, UNKNOWN[1:-1]):
        raise EdgeError(f"{label} is LabelMe's word for what is unknown; choose another name")
    return CLEAR if is_sound(label) else folder.enrol(label)


def _by_picture(folder: Folder, items: Sequence[str]) -> dict[str, set[str]]:
    """One unknown picture refuses them all."""
    by_picture = defaultdict(set)
    for each in items:
        folder.file(picture := each.partition("_")[0])
        by_picture[picture].add(each)
    return by_picture
