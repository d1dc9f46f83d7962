"""From labelled pictures to a table of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.inspection.method import Method
from edge.learn.copies import Signature, copy_groups, signature
from edge.learn.dataset import Example
from edge.learn.progress import Progress, silent, worked
from edge.learn.variations import varied
from edge.models.base import Rows
from edge.vision.quality import contrast

MAX_CELLS = 2**28  # a gigabyte of features
_SAMPLE = 96  # pictures that a segmenter or a codebook adapts to
_ENOUGH_ROWS = 2400  # variations fill the table up to this; beyond it they add time and no accuracy


@dataclass(frozen=True)
class Table:
    """The features of the pictures that could be read. The first rows are `examples`, in order; variations follow."""

    method: Method  # adapted to these pictures
    examples: list[Example]
    classes: tuple[str, ...]
    rows: Rows
    contrasts: Array
    unreadable: list[str]  # an error for each picture that is left out

    def different_pictures(self) -> dict[str, int]:
        """For each class; copies count as one."""
        rows = self.rows
        return {name: len(np.unique(rows.groups[rows.labels == index])) for index, name in enumerate(self.classes)}


class _Described(NamedTuple):
    vectors: list[Array]  # the picture's, then its variations'
    contrast: float
    signature: Signature | None


def variations_for(method: Method, pictures: int) -> int:
    """How many variations of each picture are taught with so many pictures."""
    return min(method.variations, max(1, _ENOUGH_ROWS // pictures - 1))


def tabulate(
    examples: Sequence[Example],
    method: Method,
    progress: Progress = silent,
    *,
    variations: int | None = None,
    groups: Array | None = None,
) -> Table:
    """Copies of one picture share a group; a caller who has found them already gives each example's in `groups`."""
    variations = variations_for(method, len(examples)) if variations is None else variations
    if (cells := len(examples) * (1 + variations) * len(method.columns())) > MAX_CELLS:
        raise EdgeError(f"{method.name}: would give {cells:,} numbers, over {MAX_CELLS:,}; use fewer features")

    def read(example: Example) -> tuple[Array, int] | EdgeError:
        try:
            return method.read(example.picture)
        except EdgeError as error:
            return EdgeError(str(error))  # without the traceback, which holds pixels
        finally:
            example.picture.release()

    def describe(index: int) -> _Described | EdgeError:
        if isinstance(pixels := read(examples[index]), EdgeError):
            return pixels
        view, rng = adapted.view(*pixels), np.random.default_rng(index)
        views = [view, *(adapted.view(varied(view, rng), view.shrink) for _ in range(variations))]
        vectors = [adapted.describe(each) for each in views]
        return _Described(vectors, contrast(view.bgr), signature(pixels[0]) if groups is None else None)

    sample = worked(read, examples[:: -(-len(examples) // _SAMPLE)], "Looking at the pictures", progress)
    if not (readable := [pixels for pixels in sample if not isinstance(pixels, EdgeError)]):
        raise EdgeError(f"no picture can be read; the first: {sample[0]}")
    adapted = method.adapted(readable)
    results = worked(describe, range(len(examples)), "Describing them", progress)

    kept = [example for example, result in zip(examples, results, strict=True) if isinstance(result, _Described)]
    described = [result for result in results if isinstance(result, _Described)]
    classes, labels = np.unique([example.label for example in kept], return_inverse=True)
    if groups is None:
        kept_groups = copy_groups([each.signature for each in described if each.signature])
    else:
        kept_groups = groups[[isinstance(result, _Described) for result in results]]
    copies = 1 + variations
    rows = Rows(
        vectors=np.array([each.vectors[copy] for copy in range(copies) for each in described]),
        labels=np.tile(labels, copies),
        groups=np.tile(kept_groups, copies),
        original=np.arange(copies * len(kept)) < len(kept),
        classes=len(classes),
        blocks=adapted.blocks(),
    )
    unreadable = [str(result) for result in results if isinstance(result, EdgeError)]
    return Table(
        adapted, kept, tuple(classes.tolist()), rows, np.array([each.contrast for each in described]), unreadable
    )
