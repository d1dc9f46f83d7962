"""Whether this login, and the service's user, may use what the config names."""

import os
import pwd
import shlex
from collections.abc import Iterator
from pathlib import Path

from edge.capture.camera import is_camera
from edge.config import Config
from edge.config.station import is_endpoint
from edge.doctor.finding import Finding
from edge.files import printable, starter_for
from edge.station.choices import SERVICE_DATA

SERVICE_USER = "edge"
_HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def check_devices(config: Config, dev_root: Path) -> Iterator[Finding]:
    wanted = {
        "video": ("video*", "media*", "dma_heap/*") if is_camera(config.station.source or "camera") else (),
        "gpio": ("gpiochip*",) if config.conveyor.gates else (),
    }
    for group, patterns in wanted.items():
        devices = (device for pattern in patterns for device in sorted(dev_root.glob(pattern)))
        if closed := next((device for device in devices if not os.access(device, os.R_OK | os.W_OK)), None):
            cure = f"run: sudo usermod -aG {group} $USER, then log out and in again"
            yield Finding("permissions", "fault", f"this login may not open {closed}", cure)


def check_own_files(config: Config) -> Iterator[Finding]:
    if config.calibration.profile and not os.access(folder := existing(config.calibration.profile, 1), os.W_OK):
        cure = "name a profile in a folder of your own, or run the installer with --user $USER"
        yield Finding("permissions", "fault", f"this login may not write in {printable(folder)}", cure)


def check_service_files(config: Config, config_path: Path, user: pwd.struct_passwd) -> Iterator[Finding]:
    """The units hide much of the disk, so a file that this login reads well may not be there for them."""
    station, plant, profile = config.station, config.plant, config.calibration.profile
    paths = [str(config_path), profile, plant.keys, plant.recipes]
    paths += [station.recipe] if station.recipe and not starter_for(station.recipe) else []
    source = station.source or "camera"
    paths += [] if source == "sim" or is_camera(source) or is_endpoint(source) else [source]
    paths += map(str, Path(plant.keys).glob("*.secret")) if plant.keys else []
    for path in (Path(os.path.realpath(each)) for each in paths if each):
        name = printable(path)
        if any(map(path.is_relative_to, _HIDDEN_FROM_SERVICE)):
            cure = f"copy it to {SERVICE_DATA}, and give that path in {config_path}"
            yield Finding("permissions", "fault", f"the service cannot see {name}", cure)
        elif closed := closed_to(user, path):
            quoted = shlex.quote(printable(closed))
            cure = f"run: sudo chgrp {user.pw_name} {quoted} && sudo chmod g+rX {quoted}"
            yield Finding("permissions", "fault", f"the service may not read {name}", cure)
    if profile and not Path(os.path.realpath(profile)).is_relative_to(SERVICE_DATA):
        cure = f"keep the profile in {SERVICE_DATA}"
        yield Finding("permissions", "fault", f"the service may not write beside {printable(profile)}", cure)
    if station.data and not Path(os.path.realpath(station.data)).is_relative_to(SERVICE_DATA):
        cure = f'write data = "{SERVICE_DATA}" under [station]'
        yield Finding("permissions", "fault", f"the service may not write in {printable(station.data)}", cure)


def closed_to(user: pwd.struct_passwd, path: Path) -> Path | None:
    """The first step on the way to `path` whose mode keeps `user` out."""
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    for step in (*reversed(path.parents), path):
        try:
            found = step.stat()
        except OSError:  # the file's own check tells of that
            return None
        shift = 6 if found.st_uid == user.pw_uid else 3 if found.st_gid in groups else 0
        if not found.st_mode >> shift & (os.R_OK if step == path else os.X_OK):
            return step
    return None


def existing(path: str | Path, levels_up: int = 0) -> Path:
    """The nearest place at or above `path` that is there."""
    whole = Path(path).absolute()
    return next((each for each in (whole, *whole.parents)[levels_up:] if os.access(each, os.F_OK)), Path("/"))
