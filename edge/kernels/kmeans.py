"""k-means in CIE L*a*b*: fit on a sample of the pixels, then label them all."""

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.boundaries import fit_boundaries, label_by_boundaries
from edge.kernels.inputs import BGR, check_picture, mask_bytes, packed, whole_number
from edge.kernels.lab import lab_of_colours
from edge.kernels.lloyd import Fit, fit_centres, nearest_centres
from edge.kernels.sampling import colours_at, sample_places

MOST_CLUSTERS = 127  # labels are int8
_AXES = {channels: np.array([axis in channels for axis in "lab"], np.float32) for channels in ("lab", "ab", "l")}
_SAMPLE_SIZE = 8192
_BOUNDARY_ERROR = 0.002  # the share of the inertia that labelling by fitted boundaries may add
_STRAY_SHARE = 0.01  # the share of the inertia above which colours that the sample missed earn a second fit
_CHUNK = 2**13  # pixels that are converted at a time


def kmeans(bgr: Array, k: int, mask: Array | None = None, channels: str = "lab") -> tuple[Array, Array]:
    """Cluster the colours of uint8 BGR [h, w, 3] by their distance in `channels`: "lab", "ab" or "l".

    Returns int8 labels [h, w], -1 where `mask` is zero, and float64 centres [k, 3], darkest first: each cluster's
    mean L* (0 to 100), a* and b*, as estimated from the sample. The answer is the same on every call.
    With fewer than `k` distinct colours the last clusters have no pixels, and repeat the lightest centre.
    """
    check_picture("kmeans", bgr, BGR)
    k = whole_number("kmeans", "k", k, 1, MOST_CLUSTERS)
    if not isinstance(channels, str) or channels not in _AXES:
        raise EdgeError(f"kmeans: channels is {channels!r}; give one of {', '.join(_AXES)}")
    colours, axes, size = packed(bgr).reshape(-1), _AXES[channels], bgr.size // 3
    inside = None if mask is None else mask_bytes("kmeans", mask, bgr.shape[:2]).reshape(-1) != 0
    area = size if inside is None else int(np.count_nonzero(inside))
    if area == 0:
        raise EdgeError("kmeans: the mask is empty; give one that is non-zero for at least one pixel")

    sample = colours_at(colours, sample_places(size, inside, area, _SAMPLE_SIZE * max(1, k - 2)))
    points = lab_of_colours(sample)
    weights = np.full(points.shape[1], area / points.shape[1], np.float32)
    fit = fit_centres(points, weights, axes, k)
    labels, strays = _label(colours, inside, sample, points, fit, axes)
    if strays.size and nearest_centres(strays, fit.centres, axes)[1].sum() > _STRAY_SHARE * fit.spread * area:
        weights = np.concatenate([weights, np.ones(strays.shape[1], np.float32)])
        fit = fit_centres(np.hstack([points, strays]), weights, axes, k)
        labels = _label_exactly(colours, fit, axes)[0]
    if inside is not None:
        labels |= inside.view(np.int8) - 1
    return labels.reshape(bgr.shape[:2]), fit.centres.take(np.arange(k), axis=0, mode="clip").astype(np.float64)


def _label(
    colours: Array, inside: Array | None, sample: Array, points: Array, fit: Fit, axes: Array
) -> tuple[Array, Array]:
    """Every pixel's label, and the L*a*b* [3, n] of the strays: those in the mask and beyond the sample's reach."""
    # Boundaries do not pay on a small picture, and are not determined by a sample of flat colours.
    if len(colours) > 2 * len(sample) and fit.spread > 1e-4:
        scores, box, error = fit_boundaries(sample, points, fit.centres, axes)
        if error <= _BOUNDARY_ERROR * fit.spread:
            labels = np.empty(len(colours) // 3, np.int8)
            unusual = label_by_boundaries(colours, scores, box, labels)
            unusual = unusual if inside is None else unusual[inside[unusual]]
            if not len(unusual):
                return labels, points[:, :0]
            points = lab_of_colours(colours_at(colours, unusual))
            labels[unusual], distances = nearest_centres(points, fit.centres, axes)
            return labels, points.compress(distances > fit.reach, axis=1)
    labels, is_stray = _label_exactly(colours, fit, axes)
    return labels, lab_of_colours(
        colours_at(colours, np.flatnonzero(is_stray if inside is None else is_stray & inside))
    )


def _label_exactly(colours: Array, fit: Fit, axes: Array) -> tuple[Array, Array]:
    """Each pixel's nearest centre, and whether it is beyond the sample's reach."""
    labels, is_stray = np.empty(len(colours) // 3, np.int8), np.empty(len(colours) // 3, bool)
    for start in range(0, len(labels), _CHUNK):
        end = start + _CHUNK
        labels[start:end], distances = nearest_centres(lab_of_colours(colours[3 * start : 3 * end]), fit.centres, axes)
        is_stray[start:end] = distances > fit.reach
    return labels, is_stray
