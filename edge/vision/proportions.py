"""The size of a part that lies wholly in its frame, however it is turned."""

import cv2
import numpy as np

from edge.arrays import Array


def proportions(part: Array) -> Array:
    """The logarithms of the width and the length of a uint8 mask, as its standard deviations along its own axes."""
    moments = cv2.moments(part, binaryImage=True)
    scatter = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    return np.log(np.linalg.eigvalsh(scatter / max(moments["m00"], 1)) + 1 / 12) / 2  # 1 / 12 is one cell's own


def is_whole(part: Array) -> bool:
    """Whether the mask keeps clear of the frame's rim."""
    return not (part[[0, -1]].any() or part[:, [0, -1]].any())
