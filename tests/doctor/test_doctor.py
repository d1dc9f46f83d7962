import json
import os
import pwd
import shutil
from datetime import UTC, datetime
from threading import Event, Thread
from types import SimpleNamespace

import pytest
import zmq
from click.testing import CliRunner

from edge.bus.wire import encode
from edge.capture.camera import Camera
from edge.cli import main
from edge.config import SERVICE_CONFIG, Config, StationConfig
from edge.config.calibration import CalibrationConfig
from edge.doctor import access, station
from edge.doctor.checkup import System, examine
from edge.doctor.thermal import Thermal, Throttling, read_thermal
from edge.errors import EdgeError
from edge.messages import Status
from edge.vision.profile import Profile, save_profile

MEMORY = "MemTotal: 4000000 kB\nMemAvailable: {} kB\nCmaTotal: {} kB\n"
HEAT, THROTTLED = "sys/class/thermal/thermal_zone0/temp", "sys/devices/platform/soc/soc:firmware/get_throttled"
CONFIG = '[station]\nsource = "camera"\nrecipe = "softwood"\n[calibration]\nprofile = "camera.profile"\n'


def status(state="running", **others):
    known = {"station": "edge", "run": "1", "recipe": "abc", "recipe_name": "softwood", "origin": "live"} | others
    return Status(time=datetime.now(UTC), state=state, next_seq=0, counts={}, dropped=0, **known)


@pytest.fixture
def pi(tmp_path):
    """Examines a healthy Pi with some files changed, and gives the findings that are not ok."""

    def look(files=(), said=status(), **others):  # noqa: B008
        save_profile(Profile(size=(640, 480)), tmp_path / "camera.profile")
        healthy = {HEAT: "52000\n", THROTTLED: "0\n", "proc/meminfo": MEMORY.format(3 * 10**6, 2**19)}
        for name, text in (healthy | {"edge.toml": CONFIG} | dict(files)).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        roots = (tmp_path / name for name in ("sys", "proc", "dev", "etc/edge.toml"))
        findings = examine(str(tmp_path / "edge.toml"), System(*roots, ask_station=lambda _: said)._replace(**others))
        return [finding for finding in findings if finding.level != "ok"]

    return look


def test_a_healthy_pi_has_no_complaint(pi):
    assert pi() == []


@pytest.mark.parametrize(
    ("files", "check", "level", "cure"),
    [
        ({HEAT: "83000"}, "heat", "fault", "fan"),
        ({HEAT: "76000"}, "heat", "warning", "fan"),
        ({THROTTLED: "50005"}, "throttling", "fault", "power supply"),
        ({THROTTLED: "80000"}, "throttling", "warning", "fan"),
        ({"proc/meminfo": MEMORY.format(50_000, 2**19)}, "memory", "fault", "workers"),
        ({"proc/meminfo": MEMORY.format(10**6, 2**16)}, "memory", "warning", "cma-512"),
        ({"edge.toml": "[station]\nsorce = 'sim'"}, "config", "fault", "station.source"),
        ({"edge.toml": CONFIG.replace("softwood", "gone.recipe")}, "recipe", "fault", "train"),
        ({"camera.profile": "{"}, "profile", "fault", "edge calibrate"),
        ({"edge.toml": CONFIG.replace("camera.profile", "none.profile")}, "profile", "fault", "edge calibrate"),
        ({"edge.toml": CONFIG.partition("[calibration]")[0]}, "profile", "warning", "edge calibrate"),
    ],
)
def test_each_fault_is_named_with_its_cure(pi, files, check, level, cure):
    (finding,) = pi(files)
    assert (finding.check, finding.level) == (check, level)
    assert cure in finding.cure


def test_a_pi_5_needs_no_contiguous_memory(pi):
    chips = "raspberrypi,5-model-b\0brcm,bcm2712\0"
    assert pi({"proc/meminfo": MEMORY.format(10**6, 2**16), "proc/device-tree/compatible": chips}) == []


def test_a_full_disk(pi, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    assert [(each.check, each.level) for each in pi()] == [("disk", "fault")]


def test_a_running_station_is_asked_about_its_camera(pi):
    (blind,) = pi(said=status("blind", warnings=["camera: gives no frames; check its cable"]))
    assert (blind.check, blind.level, blind.cure) == ("camera", "fault", "check its cable")
    (dim,) = pi(said=status(warnings=["the light has fallen by 20%"]))
    assert (dim.level, dim.text) == ("warning", "the light has fallen by 20%")
    (untaught,) = pi(said=status(recipe=""))
    assert (untaught.check, untaught.level) == ("recipe", "fault")


def test_without_a_station_the_camera_is_opened_and_its_real_fault_shown(pi, monkeypatch):
    def broken(name, settings):
        raise EdgeError("picamera2: numpy.dtype size changed; run the installer")

    monkeypatch.setattr(station, "open_for_station", lambda name, config: Camera(name, config.camera, broken))
    (finding,) = pi(said=None)
    assert (finding.check, finding.level, finding.cure) == ("camera", "fault", "run the installer")
    assert "numpy.dtype size changed" in finding.text


def test_a_unit_that_does_not_come_up(pi, tmp_path):
    states = {"edge-station": "active", "edge-bridge": "activating"}
    found = pi(service_config=tmp_path / "edge.toml", ask_systemd=lambda: states)
    assert [each.cure for each in found if each.check == "service"] == ["read why: sudo journalctl -eu edge-bridge"]


def test_a_camera_closed_to_this_login(pi, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "video0")
    (finding,) = pi({"dev/video0": ""})
    assert "usermod -aG video" in finding.cure


def test_what_the_service_cannot_reach(tmp_path):
    config = Config(
        station=StationConfig(recipe="/home/pi/parts.recipe"), calibration=CalibrationConfig(profile="/etc/a.profile")
    )
    texts = [each.text for each in access.check_service_files(config, SERVICE_CONFIG, pwd.getpwuid(0))]
    assert "the service cannot see /home/pi/parts.recipe" in texts
    assert any("may not write beside /etc/a.profile" in text for text in texts)
    tmp_path.chmod(0o700)
    assert access.closed_to(pwd.getpwuid(os.getuid()), tmp_path) is None
    assert tmp_path.is_relative_to(access.closed_to(pwd.getpwnam("nobody"), tmp_path))


def test_throttling_comes_from_the_firmware_where_the_kernel_does_not_tell(tmp_path):
    low = Throttling.LOW_VOLTAGE | Throttling.THROTTLED
    assert read_thermal(tmp_path, lambda: "throttled=0x50000\n") == Thermal(None, Throttling(0), low)
    assert read_thermal(tmp_path, lambda: "error") == Thermal(None, None, None)


def test_the_status_is_read_off_the_bus(tmp_path):
    config, done = Config(station=StationConfig(publish=f"ipc://{tmp_path}/bus")), Event()
    assert station.ask_station(config, 0.05) is None

    def beat():
        with zmq.Context() as context, context.socket(zmq.PUB) as socket:
            socket.bind(config.station.publish)
            while not done.wait(0.02):
                socket.send_multipart(encode(status("blind")))

    (thread := Thread(target=beat)).start()
    try:
        assert station.ask_station(config, 30).state == "blind"
    finally:
        done.set()
        thread.join()


def test_the_command_prints_json_and_fails_on_a_fault(tmp_path):
    result = CliRunner().invoke(main, ["doctor", str(tmp_path / "missing.toml"), "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["healthy"]) == (1, False)
    assert report["findings"][0]["cure"] == "give the path of a TOML file"
