"""Inspecting files and folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from edge.errors import EdgeError
from edge.files import pictures_in, printable, write_atomically
from edge.inspection.inspector import Inspector
from edge.inspection.spectral import Spectral
from edge.messages import Verdict, not_inspected
from edge.parallel import in_parallel, in_processes
from edge.picture import Picture
from edge.spectra.files import SPECTRUM_SUFFIXES
from edge.vision.overlay import overlay_parts
from edge.vision.split import split_parts

_OVERLAY_ENDING = ".overlay.jpg"
_NO_PART = "no part was found; give a photo with bare belt around its parts, or leave --split out"


def inspect_files(
    inspector: Inspector, paths: Sequence[str], overlays: Path | None = None, *, split: bool = False, fork: bool = False
) -> Iterator[Verdict]:
    """A verdict for each picture or, with `split`, for each part in it, in order.

    With `overlays`, each picture is also drawn there, in its own subfolders. `fork` is for a program that has the
    process to itself: half of the work on a small picture holds the GIL, so processes outrun threads.
    """

    def inspect(job: tuple[str, Path] | Verdict) -> list[Verdict]:
        if isinstance(job, Verdict):
            return [job]
        with Picture.from_file(job[0]).kept() as picture:
            return inspect_picture(picture, *job)

    def inspect_picture(picture: Picture, path: str, overlay_name: Path) -> list[Verdict]:
        if Path(path).suffix.lower() in SPECTRUM_SUFFIXES:
            cause = f"is named like a file of spectra, but {inspector.name} judges pictures; give those"
            return [not_inspected(picture.source, f"{picture.source}: {cause}")]
        verdicts = _on_each_part(inspector, picture) if split else [inspector.inspect_part(picture)]
        if overlays is not None and any(verdict.outcome != "error" for verdict in verdicts):
            model = inspector.recipe.model
            if split or isinstance(model, Spectral):
                drawn = overlay_parts(picture, verdicts)
            else:
                drawn = model.draw(picture, verdicts[0])
            write_atomically(overlays / overlay_name, cv2.imencode(".jpg", drawn)[1].tobytes(), durable=False)
        return verdicts

    if fork:
        cv2.setNumThreads(1)  # the workers fill the cores already
    try:
        for verdicts in in_processes(inspect, list(_jobs(paths))) if fork else in_parallel(inspect, _jobs(paths)):
            yield from verdicts
    except ChildProcessError as error:
        raise EdgeError(f"the inspection broke off, as {error}; see that memory is free, and run it again") from error


def _on_each_part(inspector: Inspector, photo: Picture) -> list[Verdict]:
    try:
        cutouts = split_parts(inspector.calibrated(photo))
    except EdgeError as error:
        return [not_inspected(photo.source, str(error))]
    verdicts = [inspector.inspect_cutout(cutout) for cutout in cutouts]
    return verdicts or [Verdict(source=photo.source, outcome="unsure", reason=_NO_PART)]


def _jobs(paths: Sequence[str]) -> Iterator[tuple[str, Path] | Verdict]:
    """Each picture with a name for its overlay that no other has, or the verdict on a folder that has none."""
    taken: dict[str, int] = {}  # with the last number that a namesake was given
    for given in paths:
        is_folder = Path(given).is_dir()
        try:
            # The overlays of an earlier call are no parts.
            found = (
                [path for path in pictures_in(given) if not path.endswith(_OVERLAY_ENDING)] if is_folder else [given]
            )
            if not found:
                raise EdgeError(f"{printable(given)}: holds no pictures; give a folder of JPEG, PNG or the like")
        except EdgeError as error:
            yield not_inspected(printable(given), str(error))
            continue
        for path in found:
            stem = str(Path(path).relative_to(given).with_suffix("")) if is_folder else Path(path).stem
            name, copy = stem, taken.get(stem.casefold(), 1)
            while name.casefold() in taken:
                name = f"{stem}-{(copy := copy + 1)}"
            taken |= {name.casefold(): 1, stem.casefold(): copy}
            yield path, Path(name + _OVERLAY_ENDING)
