"""Sorting an unlabelled pile into groups of like pictures, so that one name does for many."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from edge.arrays import Array
from edge.inspection.methods import METHODS
from edge.learn.dataset import Example
from edge.learn.progress import Progress, silent
from edge.learn.table import tabulate
from edge.models.scaling import block_scales, principal_axes
from edge.picture import Picture
from edge.vision.segmenters.belt import Belt

MOST_GROUPS = 60
_COMPONENTS = 30
_LEAST_TO_COMPARE = 4


def group_pictures(
    pictures: Sequence[Picture], progress: Progress = silent, *, close_ups: bool = False
) -> list[list[int]]:
    """Indices, each group's most typical first. Pictures that cannot be read are in none.

    Memory grows with the square of their number: 200 MB at 5,000.
    """
    if len(pictures) < _LEAST_TO_COMPARE:
        return [[index] for index in range(len(pictures))]
    method = structs.replace(METHODS["default"], segment=Belt(present="no" if close_ups else "auto"))
    examples = [Example(picture, "") for picture in pictures]
    table = tabulate(examples, method, progress, variations=0, groups=np.arange(len(examples)))
    index_of = {id(picture): index for index, picture in enumerate(pictures)}
    readable = [index_of[id(example.picture)] for example in table.examples]
    progress("Grouping", 0, 1)
    return [[readable[row] for row in group] for group in _grouped(_points(table.rows.vectors, table.rows.blocks))]


def _points(vectors: Array, blocks: Sequence[int]) -> Array:
    """Half whitened, so that size or brightness does not outvote a blemish; of length 1, so that odd ones gather."""
    centred = (vectors - vectors.mean(axis=0)) * block_scales(vectors.std(axis=0), blocks, 0.3)
    points = centred @ principal_axes(centred, _COMPONENTS)
    points /= np.sqrt(points.std(axis=0)) + 1e-6
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-6)


def _grouped(points: Array) -> list[list[int]]:
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist

    if len(points) == 1:
        return [[0]]
    # Many more than there are classes: a mixed group costs more taps than two pure ones.
    numbers = fcluster(ward(pdist(points)), min(round(1.2 * len(points) ** 0.5), MOST_GROUPS), "maxclust")
    groups = []
    for number in np.unique(numbers):
        rows = np.flatnonzero(numbers == number)
        groups.append(rows[np.argsort(-points[rows] @ points[rows].mean(axis=0), kind="stable")].tolist())
    return sorted(groups, key=len, reverse=True)
