"""An inspection station for a sorting line."""

from importlib import import_module
from typing import Any

# Resolved on first use, so that `edge --help` loads neither numpy nor numba.
_HOMES = {
    "EdgeError": "edge.errors",
    "Verdict": "edge.messages",
    "glcm": "edge.kernels.glcm",
    "kmeans": "edge.kernels.kmeans",
    "load_recipe": "edge.inspection.inspector",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
