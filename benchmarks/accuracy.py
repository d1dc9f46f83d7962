"""Every accuracy figure in the docs, or some: python -m benchmarks.accuracy DATA [NAME...]"""

import argparse
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[1]
PICTURE_SETS = ("wood-defects", "potato-leaves", "coffee-beans", "steel")


class Figures(NamedTuple):
    page: str  # in docs/
    folders: tuple[str, ...]  # in DATA
    commands: tuple[str, ...]  # each follows `python -m`


FIGURES = {
    "classify": Figures("classify.md", (*PICTURE_SETS, "wood-grain"), ("benchmarks.classify DATA",)),
    "locate": Figures("locate.md", ("wood-boards",), ("benchmarks.locate DATA",)),
    "anomaly": Figures(
        "anomaly.md", ("wood-boards", "potato-leaves", "coffee-beans", "wood-fullres"), ("benchmarks.anomaly DATA",)
    ),
    "papers": Figures("papers.md", PICTURE_SETS, ("benchmarks.papers DATA",)),
    "backgrounds": Figures("papers.md", ("potato-leaves", "coffee-beans"), ("benchmarks.backgrounds DATA",)),
    "simca": Figures(
        "papers.md",
        ("nir-aspen-poplar",),
        ("edge compare DATA/nir-aspen-poplar --group SpeciesID,SampleID --method simca --repeats 10",),
    ),
    "mahogany": Figures(
        "methods.md",
        ("potato-leaves",),
        (
            "benchmarks.methods DATA --accuracy",
            "pytest -v tests/models/test_paper_classifiers.py::test_leave_one_out_on_the_mahogany_papers_tables",
        ),
    ),
    "peers": Figures("methods.md", ("potato-leaves", "coffee-beans", "wood-fullres"), ("benchmarks.methods DATA",)),
    "kmeans": Figures(
        "kernels.md", (*PICTURE_SETS[:3], "wood-boards", "wood-fullres"), ("benchmarks.kernels DATA --accuracy",)
    ),
    "spectra": Figures(
        "spectra-methods.md",
        ("nir-aspen-poplar", "spectra-files"),
        ("benchmarks.spectra accuracy DATA", "benchmarks.spectra accuracy"),
    ),
    "grouping": Figures("teaching-data.md", (*PICTURE_SETS, "wood-boards"), ("benchmarks.grouping DATA",)),
    "calibration": Figures("calibration.md", (), ("benchmarks.calibration",)),
    "drift": Figures("drift.md", ("conveyor-video",), ("benchmarks.drift alarms DATA",)),
    "parts": Figures("parts.md", ("conveyor-video",), ("benchmarks.videos DATA",)),
    "line": Figures("line.md", (), ("benchmarks.line",)),
    "pulses": Figures("line.md", (), ("benchmarks.pulses",)),
}


def reproduce(name, data):
    """Whether every command ended well. Each has its own process, since some pin it to one core."""
    figures, well, start = FIGURES[name], True, time.monotonic()
    print(f"## {name}: docs/{figures.page}\n")
    for command in figures.commands:
        print(f"    python -m {command}\n", flush=True)
        words = [word.replace("DATA", str(data), 1) for word in shlex.split(command)]
        well &= subprocess.run([sys.executable, "-m", *words], cwd=CHECKOUT).returncode == 0
    print(f"\n{name} took {time.monotonic() - start:.0f} s\n", flush=True)
    return well


def main(arguments=None):
    listing = "\n".join(f"  {name:<12} docs/{figures.page}" for name, figures in FIGURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"names:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder of the data sets")
    parser.add_argument("names", metavar="NAME", nargs="*", help="the default is all")
    options = parser.parse_args(arguments)
    names = options.names or list(FIGURES)
    if unknown := [name for name in names if name not in FIGURES]:
        parser.error(f"there are no figures named {unknown[0]}; choose from {', '.join(FIGURES)}")
    needed = {folder for name in names for folder in FIGURES[name].folders}
    if missing := sorted(folder for folder in needed if not (options.data / folder).is_dir()):
        parser.error(f"{options.data} lacks {', '.join(missing)}; give the folder that holds them, or other names")
    failed = [name for name in names if not reproduce(name, options.data.resolve())]
    return f"These failed, or missed a target: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
