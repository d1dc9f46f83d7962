"""Memory, heat, power and disk."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from edge.doctor.finding import Finding, Level
from edge.doctor.thermal import Thermal, Throttling
from edge.files import printable

_STATION_MB, _SPARE_MB = 350, 100
_BUFFER_MB = 20  # of 13 MP, as YUV420
_WARM_C, _HOT_C = 75, 80  # a Pi slows down from 80
_LOW_DISK_MB, _FULL_DISK_MB = 1000, 100
_COOLING = "fit a fan or a heat sink, and let air into the housing"
_SUPPLY = "use the Pi's own power supply, and a powered hub for a USB camera"


def check_memory(proc_root: Path, station_runs: bool, camera_buffers: int) -> Iterator[Finding]:
    """`camera_buffers` are those that must come from the contiguous memory (CMA)."""
    try:
        lines = re.findall(r"(\w+): +(\d+) kB", (proc_root / "meminfo").read_text())
        megabytes = {name: int(kilobytes) // 1024 for name, kilobytes in lines}
        text = f"{megabytes['MemAvailable']} of {megabytes['MemTotal']} MB available"
    except (OSError, KeyError):
        yield Finding("memory", "ok", "this system does not tell")
        return
    if megabytes["MemAvailable"] < (needed_mb := _SPARE_MB + (0 if station_runs else _STATION_MB)):
        cure = "close other programs, boot without the desktop, or set workers = 1 under [station]"
        yield Finding("memory", "fault", f"{text}, and {needed_mb} are needed", cure)
    else:
        yield Finding("memory", "ok", text)
    if camera_buffers and (cma_mb := megabytes.get("CmaTotal")) and not _is_pi_5(proc_root):
        if cma_mb < (needed_mb := (camera_buffers + 2) * _BUFFER_MB):  # libcamera keeps raw frames of its own
            cure = "write dtoverlay=vc4-kms-v3d,cma-512 in /boot/firmware/config.txt and reboot, or use fewer buffers"
            yield Finding("memory", "warning", f"{cma_mb} MB of camera memory (CMA); 13 MP needs {needed_mb}", cure)
        else:
            yield Finding("memory", "ok", f"{cma_mb} MB of camera memory (CMA)")


def _is_pi_5(proc_root: Path) -> bool:
    """Its camera has an IOMMU, and takes any memory."""
    chips = proc_root / "device-tree" / "compatible"
    return chips.exists() and b"bcm2712" in chips.read_bytes()


def check_heat(thermal: Thermal) -> Iterator[Finding]:
    degrees = thermal.temperature_c
    if degrees is None:
        yield Finding("heat", "ok", "this machine tells no temperature")
    elif degrees < _WARM_C:
        yield Finding("heat", "ok", f"{degrees:.0f} C")
    else:
        level: Level = "fault" if degrees >= _HOT_C else "warning"
        yield Finding("heat", level, f"{degrees:.0f} C, and a Pi slows down from {_HOT_C}", _COOLING)
    if thermal.now is None:
        yield Finding("throttling", "ok", "this machine does not tell")
    elif flags := thermal.now or thermal.since_boot:
        cause, cure = ("low voltage", _SUPPLY) if Throttling.LOW_VOLTAGE in flags else ("heat", _COOLING)
        if thermal.now:
            yield Finding("throttling", "fault", f"{cause} slows the processor now", cure)
        else:
            yield Finding("throttling", "warning", f"{cause} has slowed the processor since boot", cure)
    else:
        yield Finding("throttling", "ok", "none since boot")


def check_disk(folder: Path) -> Finding:
    free_mb = shutil.disk_usage(folder).free // 10**6
    text = f"{free_mb / 1000:.1f} GB free at {printable(folder)}"
    if free_mb >= _LOW_DISK_MB:
        return Finding("disk", "ok", text)
    cure = "move old photos away, and run: sudo journalctl --vacuum-size=100M"
    return Finding("disk", "fault" if free_mb < _FULL_DISK_MB else "warning", text, cure)
