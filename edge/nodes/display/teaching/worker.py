"""The child process: one order in, reports out. It ends when its input closes, as it does when the node dies."""

import os
import signal
import time
from pathlib import Path
from threading import Thread

import msgspec

from edge.commands import Photo
from edge.errors import EdgeError
from edge.files import printable
from edge.inspection.anomaly import Anomaly
from edge.inspection.inspector import Inspector
from edge.inspection.locate import Locate
from edge.inspection.recipe import read_recipe, save_recipe
from edge.learn.annotations import read_marked
from edge.learn.anomaly import teach_anomaly
from edge.learn.dataset import Example, read_classes, read_good
from edge.learn.grouping import group_pictures
from edge.learn.grouping_regions import group_regions
from edge.learn.locate import teach_locator
from edge.learn.progress import Progress, worked
from edge.learn.teach import teach_classifier
from edge.learn.tuning import doubts, expected_cost
from edge.messages import CLEAR, Verdict, not_inspected
from edge.nodes.display.teaching.intake import as_inspected
from edge.nodes.display.teaching.orders import Found, GroupParts, GroupRegions, Judge, Order, Report, Train
from edge.picture import Picture
from edge.vision.cutout import Cutout

_REPORT_EVERY_S = 0.1


def main(line: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the node hears Ctrl-C too, and ends this
    Thread(target=_end_with_the_node, daemon=True).start()
    reports, due_s = os.fdopen(os.dup(1), "wb"), 0.0
    os.dup2(2, 1)  # what a library prints is no report

    def send(report: Report) -> None:
        reports.write(msgspec.json.encode(report) + b"\n")
        reports.flush()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal due_s
        if done in (0, total) or time.monotonic() > due_s:
            due_s = time.monotonic() + _REPORT_EVERY_S
            send(Report(progress=(stage, done, total)))

    try:
        send(carry_out(msgspec.json.decode(line, type=Order), progress))
    except EdgeError as error:
        send(Report(error=str(error)))
    except Exception as error:
        send(Report(error=f"the work failed ({type(error).__name__}: {error})"))


def carry_out(order: Order, progress: Progress) -> Report:
    if isinstance(order, Train):
        return _train(order, progress)
    if isinstance(order, Judge):
        inspector = Inspector(read_recipe(order.recipe), Path(order.recipe).stem, order.grading)
        verdicts = worked(lambda part: _judged(inspector, Path(part)), order.parts, "Judging them again", progress)
        return Report(finished=True, verdicts=verdicts)
    ids, pictures = list(order.files), [Picture.from_file(file) for file in order.files.values()]
    if isinstance(order, GroupParts):
        groups = [[Found(ids[index]) for index in group] for group in group_pictures(pictures, progress)]
        return Report(finished=True, groups=groups)
    return _group_regions(order, ids, pictures, progress)


def _end_with_the_node() -> None:
    os.read(0, 1)
    os._exit(1)


def _group_regions(order: GroupRegions, ids: list[str], boards: list[Picture], progress: Progress) -> Report:
    models = (read_recipe(path).model for path in order.recipes)
    model = next((each for each in models if isinstance(each, Locate | Anomaly)), None)
    known = {index: order.suspects[each] for index, each in enumerate(ids) if each in order.suspects}
    suspects, plain = group_regions(boards, model, known, progress)
    groups = [[Found(ids[board], box, label) for board, box, label in group] for group in suspects]
    return Report(finished=True, groups=[*groups, [Found(ids[board], None, CLEAR) for board in plain]])


def _train(order: Train, progress: Progress) -> Report:
    if order.task == "classify":
        examples = [Example(picture, order.names.get(name, name)) for picture, name in read_classes(order.folder)]
        for picture, _ in examples:  # a recipe remembers where its pictures are
            picture.source = order.original + picture.source.removeprefix(printable(order.folder))
        taught = teach_classifier(examples, order.passing, progress=progress)
    elif order.task == "locate":
        taught = teach_locator(read_marked(order.folder), order.passing, progress)
    else:
        taught = teach_anomaly(read_good(order.folder), progress)
    save_recipe(recipe := taught.recipe, order.output)
    advice = [*doubts(recipe), *taught.advice, *(f"left out: {error}" for error in taught.unreadable)]
    return Report(finished=True, recipe=recipe.id, summary=[*taught.summary, *expected_cost(recipe)], advice=advice)


def _judged(inspector: Inspector, part: Path) -> Verdict:
    old, photos = msgspec.msgpack.decode(part.read_bytes(), type=tuple[Verdict, list[Photo]])
    try:
        pictures = [as_inspected(photo) for photo in photos]
    except EdgeError as error:
        return not_inspected(old.source, str(error))
    doubt, box = next((photo.doubt for photo in photos if photo.doubt), None), old.box or photos[0].box
    if len(photos) == 1 and photos[0].box[:2] == (0, 0):  # a whole frame
        pictures[0].doubt = doubt
        return inspector.inspect_part(pictures[0])
    views = [
        Cutout(box, photo.box[:2], None, picture, None, picture.size)
        for photo, picture in zip(photos, pictures, strict=True)
    ]
    return inspector.inspect_views(views, [(0, 0)] * len(views), box, doubt)
