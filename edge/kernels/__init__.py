"""numba on arrays, and nothing else."""
