"""The processor's temperature, and whether a Pi's firmware has slowed it."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from enum import IntFlag
from pathlib import Path
from typing import NamedTuple

_SINCE_BOOT_SHIFT = 16


class Throttling(IntFlag):
    LOW_VOLTAGE = 1
    CLOCK_CAPPED = 2
    THROTTLED = 4
    SOFT_HEAT_LIMIT = 8


class Thermal(NamedTuple):
    """None is what this machine does not tell."""

    temperature_c: float | None
    now: Throttling | None
    since_boot: Throttling | None


def ask_firmware() -> str:
    return subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=2, check=True).stdout


def read_thermal(sys_root: Path = Path("/sys"), firmware: Callable[[], str] = ask_firmware) -> Thermal:
    temperatures_c = []
    for zone in sys_root.glob("class/thermal/thermal_zone*/temp"):
        with suppress(OSError, ValueError):
            temperatures_c.append(int(zone.read_text()) / 1000)
    hottest_c = max(temperatures_c, default=None)
    # Not every Pi's kernel has the file.
    file = next(sys_root.glob("devices/platform/soc*/*firmware/get_throttled"), None)
    try:
        bits = int((file.read_text() if file else firmware()).rpartition("=")[2], 16)
    except (OSError, ValueError, subprocess.SubprocessError):
        return Thermal(hottest_c, None, None)
    return Thermal(hottest_c, Throttling(bits & 15), Throttling(bits >> _SINCE_BOOT_SHIFT & 15))
