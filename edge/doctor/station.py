"""The running station, its camera, its recipe and its profile."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import zmq

from edge.bus.connecting import check_admission, connect
from edge.bus.subscriber import SILENCE_S
from edge.bus.wire import STATUS_TOPIC, decode, from_this_machine
from edge.capture.camera import is_camera
from edge.capture.source import Source, Unreadable
from edge.capture.spectra.source import SpectraSource
from edge.config import Config
from edge.doctor.finding import Finding, from_message
from edge.errors import EdgeError
from edge.files import printable
from edge.inspection.inspector import Inspector, load_recipe
from edge.messages import Status
from edge.station.choices import Choices
from edge.station.shelf import open_held, require_same_kind
from edge.station.sources import open_for_station
from edge.vision.profile import read_profile

_CABLE = "check the camera's cable, and stop any other program that uses the camera"
_RESTART = "run: sudo systemctl restart edge-station"


def ask_station(config: Config, wait_s: float = SILENCE_S) -> Status | None:
    """The heartbeat of the station that this config describes, if it runs."""
    endpoint, keys = from_this_machine(config.station.publish), config.plant.keys
    check_admission(endpoint, keys)
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(STATUS_TOPIC)  # and no verdicts, or a station that waits for a subscriber would start
        connect(socket, endpoint, keys)
        until_s = time.monotonic() + wait_s
        while (left_s := until_s - time.monotonic()) > 0 and socket.poll(round(left_s * 1000)):
            if isinstance(status := decode(socket.recv_multipart()), Status):
                return None if status.is_last else status
    return None


def ask_systemd(units: Path = Path("/etc/systemd/system/multi-user.target.wants")) -> dict[str, str]:
    """The state of each of our units that starts at boot."""
    if names := sorted(unit.stem for unit in units.glob("edge-*.service")):
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.run(["systemctl", "is-active", *names], capture_output=True, text=True, timeout=10)
            return dict(zip(names, answer.stdout.split(), strict=False))
    return {}


def check_services(states: dict[str, str]) -> Iterator[Finding]:
    for unit, state in states.items():
        if state == "active":
            yield Finding("service", "ok", f"{unit} is running")
        elif state == "inactive":
            yield Finding("service", "fault", f"{unit} was stopped", f"run: sudo systemctl start {unit}")
        else:
            yield Finding("service", "fault", f"{unit} has not started", f"read why: sudo journalctl -eu {unit}")


def check_station(status: Status | None, should_run: bool) -> Finding:
    if status is None and should_run:
        return Finding("station", "fault", "it does not answer where the config says", _RESTART)
    return Finding("station", "ok", str(status or "none is running"))


def check_source(config: Config, status: Status | None, choices: Choices) -> Iterator[Finding]:
    """A camera has one user at a time, so a running station is believed."""
    name = config.station.source or "camera"
    check = "camera" if is_camera(name) else "source"
    if status and status.state == "blind":
        for warning in status.warnings or ["the station gets no frames"]:
            yield from_message(check, warning, cure=_CABLE)
    elif status:
        doing = ("gets frames from" if is_camera(name) else "reads") if status.state == "running" else "has yet to read"
        yield Finding(check, "ok", f"the station {doing} {printable(name)}")
        for warning in status.warnings:
            yield from_message(check, warning, "warning", "look at the lamps and the lens, then run: edge calibrate")
    else:
        try:
            source = open_for_station(name, config)
            yield _spectra(source) if isinstance(source, SpectraSource) else _first_frame(check, source)
            yield from _check_kind(config, choices, source)
        except EdgeError as error:
            yield from_message(check, error, cure=_CABLE)


def _spectra(source: SpectraSource) -> Finding:
    source.close()
    return Finding("source", "ok", f"{source.name} is open for spectra")


def _first_recipe(config: Config, choices: Choices, scale_from_source: bool) -> Inspector | None:
    """The one that the station would start with."""
    if held := choices.recipe():
        return open_held(held, config, scale_from_source)
    path = config.station.recipe
    return None if path is None else load_recipe(path, config, scale_from_source=scale_from_source)


def _check_kind(config: Config, choices: Choices, source: Source) -> Iterator[Finding]:
    with suppress(EdgeError):  # the recipe's own check tells of that
        inspector = _first_recipe(Config(station=config.station), choices, scale_from_source=True)
        try:
            require_same_kind(inspector, source)
        except EdgeError as error:
            yield from_message("recipe", error)


def _first_frame(check: str, source: Source) -> Finding:
    with closing(source.frames()) as frames:  # type: ignore[type-var]
        frame = next(frames, Unreadable("", "the source has no frames"))
        if isinstance(frame, Unreadable):
            return from_message(check, frame.reason, cure=_CABLE)
        return Finding(check, "ok", "{} gives {}x{} pixels".format(frame.source, *frame.size))


def check_recipe(config: Config, status: Status | None, choices: Choices) -> Finding:
    if (path := choices.recipe_name or config.station.recipe) is None:
        if status and status.recipe:
            return Finding("recipe", "warning", "the one in use is not in the config", "write it under [station]")
        cure = 'teach one with `edge capture` and `edge train`, and write recipe = "FILE" under [station]'
        return Finding("recipe", "warning", "none is named, so no part passes", cure)
    try:
        if inspector := _first_recipe(config, choices, config.station.source == "sim"):
            inspector.warm_up()
    except EdgeError as error:
        return from_message("recipe", error, cure="teach it again")
    if status and not status.recipe:
        return Finding("recipe", "fault", "the station started before it was named, so no part passes", _RESTART)
    return Finding("recipe", "ok", f"{printable(path)} loads, and judges a test part")


def check_profile(config: Config) -> Finding:
    if (path := config.calibration.profile) is None:
        if not is_camera(config.station.source or "camera"):
            return Finding("profile", "ok", "none, and the source is no camera")
        cure = "name a profile under [calibration], stop the station, and run `edge calibrate CONFIG`"
        return Finding("profile", "warning", "not calibrated", cure)
    try:
        profile = read_profile(path)
    except EdgeError as error:
        return from_message("profile", error)
    scale = f"{profile.mm_per_pixel:.4g} mm a pixel" if profile.mm_per_pixel else "light only"
    return Finding("profile", "ok", "{} is for {}x{} pixels, {}".format(printable(path), *profile.size, scale))
