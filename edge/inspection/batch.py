"""Inspecting files and folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from edge.errors import EdgeError
from edge.files import pictures_in, printable, write_atomically
from edge.inspection.inspector import Inspector
from edge.messages import Verdict, not_inspected
from edge.parallel import in_parallel
from edge.picture import Picture

_OVERLAY_ENDING = ".overlay.jpg"


def inspect_files(inspector: Inspector, paths: Sequence[str], overlays: Path | None = None) -> Iterator[Verdict]:
    """A verdict for each picture, in order. With `overlays`, each is also drawn there, in its own subfolders."""

    def inspect(job: tuple[str, Path] | Verdict) -> Verdict:
        if isinstance(job, Verdict):
            return job
        picture = Picture.from_file(job[0])
        verdict = inspector.inspect_part(picture)
        if overlays is not None and verdict.outcome != "error":
            drawn = inspector.recipe.model.draw(picture, verdict)
            write_atomically(overlays / job[1], cv2.imencode(".jpg", drawn)[1].tobytes(), durable=False)
        return verdict

    return in_parallel(inspect, _jobs(paths))


def _jobs(paths: Sequence[str]) -> Iterator[tuple[str, Path] | Verdict]:
    """Each picture with a name for its overlay that no other has, or the verdict on a folder that has none."""
    taken: set[str] = set()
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
            name, copy = stem, 1
            while name.casefold() in taken:
                name = f"{stem}-{(copy := copy + 1)}"
            taken.add(name.casefold())
            yield path, Path(name + _OVERLAY_ENDING)
