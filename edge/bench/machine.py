"""What the figures were measured on."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import cv2

from edge.bench.results import Heat, Machine
from edge.doctor.thermal import Thermal, Throttling
from edge.parallel import usable_cores

_PACKAGES = ("edge-inspect", "numpy", "numba", "scikit-learn", "scikit-image", "mahotas", "faiss-cpu", "pyriemann")


def processor(cpuinfo: Path = Path("/proc/cpuinfo")) -> str:
    """On a Pi, the board's name, which comes last."""
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith(("model name", "Model"))]
    return names[-1] if names else platform.processor() or platform.machine()


def this_machine() -> Machine:
    versions = {"python": platform.python_version(), "opencv": cv2.__version__}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return Machine(
        cpu=processor(),
        architecture=platform.machine(),
        cores=usable_cores(),
        memory_mb=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20,
        system=f"{platform.system()} {platform.release()}",
        versions=versions,
        load=os.getloadavg()[0],
    )


def heat_of(thermal: Thermal) -> Heat:
    if (now := thermal.now) is None:
        return Heat(thermal.temperature_c, None)
    return Heat(thermal.temperature_c, [str(flag.name).lower().replace("_", " ") for flag in Throttling if flag in now])
