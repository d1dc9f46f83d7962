"""The pictures and splits that every method in a comparison gets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.learn.copies import Signature, copy_groups, signature
from edge.learn.dataset import Example, class_key
from edge.learn.progress import Progress, worked
from edge.learn.protocols import Protocol, Split, splits
from edge.learn.teach import require_classes

_SIDE = 512  # plenty for a signature


@dataclass(frozen=True)
class Trial:
    examples: list[Example]  # those that can be read
    classes: list[str]
    labels: Array
    groups: Array
    splits: list[Split]
    unreadable: list[str]


def prepare_trial(
    examples: Sequence[Example], test: Sequence[Example], protocol: Protocol, progress: Progress
) -> Trial:
    spelling = {class_key(label): label for _, label in examples}
    classes = sorted(spelling.values())
    require_classes(classes)
    if unknown := sorted({label for _, label in test if class_key(label) not in spelling}):
        raise EdgeError(f"the test folder's class {unknown[0]} is not taught; name its folders {', '.join(classes)}")
    given = [*examples, *(Example(picture, spelling[class_key(label)]) for picture, label in test)]

    results = worked(_signature_or_error, given, "Looking for copies", progress)
    readable = {at: result for at, result in enumerate(results) if isinstance(result, Signature)}
    unreadable = [result for result in results if isinstance(result, str)]
    in_test_folder = np.array(list(readable)) >= len(examples)
    if not readable or (test and not in_test_folder.any()):
        raise EdgeError(f"no picture to test can be read; the last: {unreadable[-1]}")
    kept = [given[at] for at in readable]
    labels = np.array([classes.index(label) for _, label in kept])
    groups = copy_groups(list(readable.values()))
    return Trial(kept, classes, labels, groups, splits(protocol, labels, groups, in_test_folder, classes), unreadable)


def _signature_or_error(example: Example) -> Signature | str:
    try:
        return signature(example.picture.read(example.picture.shrink_to(_SIDE)))
    except EdgeError as error:
        return str(error)
    finally:
        example.picture.release()
