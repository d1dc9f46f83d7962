"""All the checks, in the order in which they are shown."""

import os
import pwd
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from edge.capture.camera import is_camera
from edge.config import SERVICE_CONFIG, Config, load_config
from edge.config.calibration import CalibrationConfig
from edge.doctor import access, machine, station
from edge.doctor.finding import Finding, from_message
from edge.doctor.thermal import ask_firmware, read_thermal
from edge.errors import EdgeError
from edge.files import printable
from edge.messages import Status
from edge.station.choices import Choices, data_folder


class System(NamedTuple):
    sys_root: Path = Path("/sys")
    proc_root: Path = Path("/proc")
    dev_root: Path = Path("/dev")
    service_config: Path = SERVICE_CONFIG
    firmware: Callable[[], str] = ask_firmware
    ask_station: Callable[[Config], Status | None] = station.ask_station
    ask_systemd: Callable[[], dict[str, str]] = station.ask_systemd


def examine(config_path: str | None, system: System | None = None) -> list[Finding]:
    system = system or System()
    # The folder, because a login that may not enter it should hear so.
    if config_path is None and system.service_config.parent.is_dir():
        config_path = str(system.service_config)
    try:
        config = Config() if config_path is None else load_config(config_path)
    except EdgeError as error:
        return [_config_fault(error, system), *_check_machine(system, None, None)]

    is_service = config_path is not None and os.path.realpath(config_path) == os.path.realpath(system.service_config)
    services = system.ask_systemd() if is_service else {}
    named = "none was given, so the first camera is checked" if config_path is None else printable(config_path)
    findings, status = [Finding("config", "ok", named), *station.check_services(services)], None
    if config.station.source or not config.conveyor.stations:  # else this machine only drives the ejectors
        if is_service and not config.station.source:
            findings[0] = Finding("config", "fault", "it names no source", 'write source = "camera" under [station]')
        usable, profile = config, station.check_profile(config)
        if profile.level == "fault":  # told once, and the rest is checked without it
            usable = structs.replace(config, calibration=CalibrationConfig())
        try:
            choices = Choices(config, data_folder(config, config_path))
        except EdgeError as error:
            choices = Choices(config)
            findings.append(from_message("data", error))
        findings += [Finding("data", "ok", line) for line in choices.account(choices.recipe_name is not None)]
        usable = choices.applied_to(usable)
        try:
            status = system.ask_station(config)
            findings.append(station.check_station(status, services.get("edge-station") == "active"))
            findings += station.check_source(usable, status, choices)
        except EdgeError as error:
            findings.append(from_message("station", error))
        findings += [station.check_recipe(usable, status, choices), profile]

    closed = [*access.check_devices(config, system.dev_root), *access.check_own_files(config)]
    if is_service:
        with suppress(KeyError):  # no installer has made the user
            closed += access.check_service_files(config, system.service_config, pwd.getpwnam(access.SERVICE_USER))
    findings += closed or [Finding("permissions", "ok", "devices and files are open to their users")]
    return [*findings, *_check_machine(system, config, status)]


def _config_fault(error: EdgeError, system: System) -> Finding:
    if isinstance(cause := error.__cause__, PermissionError) and cause.filename == str(system.service_config):
        cure = "run the installer with --user $USER"
        return Finding("config", "fault", f"this login may not read {system.service_config}", cure)
    return from_message("config", error)


def _check_machine(system: System, config: Config | None, status: Status | None) -> Iterator[Finding]:
    config = config or Config()
    buffers = config.camera.buffers if is_camera(config.station.source or "camera") else 0
    yield from machine.check_memory(system.proc_root, status is not None, buffers)
    yield from machine.check_heat(read_thermal(system.sys_root, system.firmware))
    yield machine.check_disk(access.existing(config.calibration.profile or config.station.recipe or ".", 1))
