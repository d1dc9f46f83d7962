"""Reading and resampling spectra, beside numpy's and (if it is installed) pandas's readers."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from timing import machine, print_table, use_one_core

from edge.spectra.files import read_spectra
from edge.spectra.grid import resampled

ROWS, POINTS, ONE_FILE_POINTS = 100_000, 100, 2048


def least_cpu_ms(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    least = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.process_time()
            call()
            least[name] = min(least[name], 1000 * (time.process_time() - start))
    return least


def main(folder: Path) -> None:
    use_one_core()
    random = np.random.default_rng(0)
    table, single = folder / "table.csv", folder / "single.txt"
    grid = np.linspace(940, 1800, POINTS).round(1)
    rows = "".join("aspen," + ",".join(f"{value:.7f}" for value in row) + "\n" for row in random.random((1000, POINTS)))
    table.write_text("species," + ",".join(map(str, grid)) + "\n" + rows * (ROWS // 1000))
    np.savetxt(single, np.c_[np.linspace(900, 1900, ONE_FILE_POINTS), random.random(ONE_FILE_POINTS)], "%.4f", "\t")
    readers = {
        "table: read_spectra": lambda: read_spectra(table),
        "table: np.loadtxt": lambda: np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(1, POINTS + 1)),
    }
    with suppress(ImportError):
        import pandas

        readers["table: pandas.read_csv"] = lambda: pandas.read_csv(table).iloc[:, 1:].to_numpy()
    one = read_spectra(single)
    small = {"one file: read_spectra": lambda: read_spectra(single), "one: resampled": lambda: resampled(one, grid)}
    times = least_cpu_ms(readers, 3) | least_cpu_ms(small, 200)
    print(machine())
    print_table(["job", "CPU ms"], [(name, f"{ms:.3f}") for name, ms in times.items()])
    tracemalloc.start()
    array_bytes = read_spectra(table).values.nbytes
    print(f"peak memory {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB for an array of {array_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
