"""Which found defect is which true one."""

from collections.abc import Sequence

import numpy as np

from edge.messages import Box

LEAST_IOU = 0.25


def pair_boxes(found: Sequence[Box], true: Sequence[Box]) -> list[tuple[int, int]]:
    """Indices into `found` and `true`, one to one, the best intersection over union first."""
    ours, theirs = np.array(found, float).reshape(-1, 1, 4), np.array(true, float).reshape(1, -1, 4)
    ends = np.minimum(ours[..., :2] + ours[..., 2:], theirs[..., :2] + theirs[..., 2:])
    shared = (ends - np.maximum(ours[..., :2], theirs[..., :2])).clip(0).prod(axis=2)
    iou = shared / np.maximum(ours[..., 2:].prod(axis=2) + theirs[..., 2:].prod(axis=2) - shared, 1)
    pairs: dict[int, int] = {}
    taken = set()
    for one, other in sorted(np.argwhere(iou >= LEAST_IOU).tolist(), key=lambda pair: -iou[tuple(pair)]):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return list(pairs.items())
