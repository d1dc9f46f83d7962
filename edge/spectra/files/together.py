"""Many files as one set of spectra."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge.errors import EdgeError
from edge.files import printable
from edge.spectra.files import read_spectra
from edge.spectra.grid import resampled
from edge.spectra.spectrum import Spectra


def read_together(paths: Sequence[str]) -> tuple[Spectra, list[str], dict[str, str]]:
    """The spectra on the grid that most of them have, each row's path, and the error of each file left out."""
    files, errors = {}, {}
    for path in paths:
        try:
            files[path] = read_spectra(path)
        except EdgeError as error:
            errors[path] = str(error)
    if not files:
        raise EdgeError(errors[paths[0]])
    uses: Counter[bytes] = Counter()
    for file in files.values():
        uses[file.wavelengths_nm.tobytes()] += len(file.values)
    # Among equals the narrowest, as the others may cover it.
    wavelengths_nm = np.frombuffer(max(uses, key=lambda grid: (uses[grid], -np.ptp(np.frombuffer(grid)))))
    blocks = {}
    for path, file in files.items():
        try:
            blocks[path] = resampled(file, wavelengths_nm)
        except EdgeError as error:
            errors[path] = f"{printable(path)}: {error}"
    origins: list[str] = []
    sources: list[str] = []
    faults: dict[int, str] = {}
    columns: dict[str, list[str]] = {name: [] for path in blocks for name in files[path].columns}
    for path in blocks:
        file = files[path]
        faults |= {len(sources) + row: cause for row, cause in file.faults.items()}
        origins += [path] * len(file.sources)
        sources += file.sources
        for name, cells in columns.items():
            cells += file.columns.get(name, [""] * len(file.sources))
    values = np.concatenate(list(blocks.values())) if len(blocks) > 1 else blocks[origins[0]]
    return Spectra(wavelengths_nm, values, sources, faults, columns), origins, errors
