"""The node's side of each job: what the child is told, and what becomes of its report."""

import os
import re
import shlex
import shutil
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.archive import Archive
from edge.config.grading import GradingConfig
from edge.errors import EdgeError
from edge.files import printable, write_atomically
from edge.learn.names import is_sound
from edge.nodes.display.teaching.folder import OUR_NAME, Folder
from edge.nodes.display.teaching.intake import MOST_IN_PILE
from edge.nodes.display.teaching.jobs import Plan, Run
from edge.nodes.display.teaching.marking import region
from edge.nodes.display.teaching.naming import folder_for
from edge.nodes.display.teaching.orders import Found, GroupParts, GroupRegions, Report, Train
from edge.nodes.display.teaching.products import Products, described
from edge.nodes.display.teaching.records import Group, Item, Lesson, Mark
from edge.nodes.display.teaching.sheets import Sheet
from edge.nodes.display.teaching.stored import read_stored
from edge.nodes.display.teaching.trials import try_out

_OPTIONS = re.compile(r" \([^()]*--set [^()]*\)|,? or [^,;]*--\w+[^,;]*")  # advice for the command line alone


class _Groups(Struct):
    groups: list[list[Found]]
    format: Literal[1] = 1


class Taught(Struct):
    """The pictures that a recipe was taught with."""

    pictures: set[str]
    format: Literal[1] = 1


def recipe_path(folder: Folder, lesson: str) -> Path:
    if lesson not in (each.name for each in folder.card.lessons):
        raise EdgeError(f"{folder.card.name} has no recipe {lesson!r}; train one")
    return folder.path / "recipes" / f"{lesson}.recipe"


def grouping(products: Products, folder: Folder, recipe: Path | None) -> Plan:
    oldest = folder.ids("pile")[:MOST_IN_PILE]
    if not (files := {each: str(folder.file(each)) for each in oldest}):
        raise EdgeError("the pile is empty; run parts under the camera, or upload photos")
    recipes = [recipe_path(folder, each.name) for each in folder.card.lessons[-1:]] + ([recipe] if recipe else [])

    def plan(run: Run) -> None:
        if folder.card.kind == "parts":
            report = run.in_child(GroupParts(files))
        else:
            sheets = {each: Sheet.beside(Path(file)) for each, file in files.items()}
            suspects = {
                each: [mark.box for mark in sheet.marks if mark.label is None]
                for each, sheet in sheets.items()
                if sheet.shapes
            }
            report = run.in_child(GroupRegions(files, suspects, list(map(str, recipes))))
        with products.locked():
            _note_suspects(folder, report)
            write_atomically(folder.path / "groups.json", msgspec.json.encode(_Groups(report.groups)))

    return plan


def open_groups(folder: Folder) -> list[Group]:
    try:
        stored = read_stored(folder.path / "groups.json", _Groups).groups
    except (FileNotFoundError, EdgeError):  # grouping again makes it anew
        return []
    pile, groups = set(folder.ids("pile")), []
    sheets = {each: Sheet.beside(folder.file(each)) for each in pile if folder.card.kind == "boards"}

    def is_open(found: Found) -> bool:
        if sheet := sheets.get(found.picture):
            return Mark(found.box) in sheet.marks if found.box else sheet.is_settled and not sheet.defects
        return found.picture in pile

    for group in stored:
        if left := list(filter(is_open, group)):
            items = [region(f.picture, f.box) if f.box else Item(id=f.picture, picture=f.picture) for f in left]
            groups.append(Group(items, Counter(found.label for found in left).most_common(1)[0][0]))
    return sorted(groups, key=lambda group: -len(group.items))


def training(products: Products, folder: Folder, afresh: bool) -> Plan:
    folder.refresh(always=True)  # LabelMe may have changed a file in place
    product = described(folder)
    if product.warning and not afresh:
        raise EdgeError(product.warning)
    if not product.examples:
        raise EdgeError(f"{product.name} has no examples yet; name some of the pile")
    classes, advice = product.classes, [product.warning] if product.warning else []
    task, data = "classify", folder.examples
    if product.kind == "boards":
        from edge.learn.locate import LEAST_DEFECTIVE_FRAMES

        defective = sum(bool(folder.labels_of(each)) for each in folder.ids("examples"))
        task = "locate" if defective >= LEAST_DEFECTIVE_FRAMES else "anomaly"
        if task == "anomaly" and defective:
            advice.append(
                f"only {defective} boards have a defect marked, so it was taught on the clear ones alone, and cannot "
                f"name defects; mark {LEAST_DEFECTIVE_FRAMES} at least, better 40"
            )
    elif not any(each.passes for each in classes):
        raise EdgeError("no class passes, so every part would be rejected; choose which are good, or name good parts")
    elif len(classes) == 1:
        task = "anomaly"
        data /= "" if classes[0].fixed else folder.file(folder.ids("examples")[0]).relative_to(data).parts[0]
    passing = [each.name for each in classes if each.passes and task != "anomaly"]
    if product.kind == "boards":
        passing = [name for name in passing if not is_sound(name)]
    names = {folder_for(each.name): each.name for each in classes}
    name = f"{folder.path.name}-{len(folder.card.lessons) + 1}"
    command = ["edge", "train", printable(data), "-o", f"{name}.recipe", "--task", task]
    command += [f"--pass={folder_for(each) if task == 'classify' else each}" for each in passing]

    def plan(run: Run) -> None:
        copy, output = run.scratch / "examples", run.scratch / "recipe"

        def for_the_page(text: str) -> str:
            for root in map(printable, (copy, data)):
                text = text.replace(f"{root}{os.sep}", "").replace(root, product.name)
            return _OPTIONS.sub("", text)

        with products.locked():  # so that naming and correcting can go on meanwhile
            shutil.copytree(data, copy, copy_function=_link)
            taught = Taught(set(folder.ids("examples")))
        try:
            report = run.in_child(Train(str(copy), printable(data), task, passing, names, str(output)))
        except EdgeError as error:
            raise EdgeError(for_the_page(str(error))) from error
        told = advice + list(map(for_the_page, report.advice))
        lesson = Lesson(
            name=name,
            id=report.recipe,
            task=task,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            summary=list(map(for_the_page, report.summary)),
            advice=told,
            mentioned=list(dict.fromkeys(OUR_NAME.findall(" ".join(told)))),
            command=shlex.join(command),
        )
        with products.locked():
            write_atomically(folder.path / "recipes" / f"{name}.json", msgspec.json.encode(taught))
            output.replace(folder.path / "recipes" / f"{name}.recipe")
            folder.card.lessons.append(lesson)
            folder.save()
        run.job.lesson = lesson

    return plan


def trial(folder: Folder, lesson: str, archive: Archive, station: str, grading: GradingConfig | None) -> Plan:
    recipe = recipe_path(folder, lesson)
    taught = read_stored(recipe.with_suffix(".json"), Taught).pictures
    return lambda run: try_out(run, recipe, taught, folder.passes, archive, station, grading)


def _note_suspects(folder: Folder, report: Report) -> None:
    """On the boards that nobody has marked or moved meanwhile."""
    suspects, pile = defaultdict(list), set(folder.ids("pile"))
    for found in (found for group in report.groups for found in group):
        if found.box:
            suspects[found.picture].append(Mark(found.box))
    for picture in pile & suspects.keys():
        if not (sheet := Sheet.beside(folder.file(picture))).shapes:
            sheet.mark(suspects[picture])
            folder.move(picture, "pile", sheet=sheet)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # a memory stick's file system has no links
        shutil.copyfile(source, target)
