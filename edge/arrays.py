"""The array type of every signature; docstrings give shapes and element types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def empty() -> Array:
    """What a learned array is before teaching."""
    return np.empty(0, np.float32)
