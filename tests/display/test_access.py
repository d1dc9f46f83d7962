import signal
import socket
import ssl
import subprocess
import sys
import urllib.request

import pytest
from click.testing import CliRunner

from edge.archive import Archive
from edge.cli import main
from edge.errors import EdgeError
from edge.nodes.display.login import SESSION_S, Login, set_password
from edge.nodes.display.teaching import MOST_UPLOAD_BYTES
from edge.nodes.display.web.app import make_app
from tests.display.rig import NO_STATION, PASSWORD, running_display, running_station, wait_until
from tests.notify import systemd  # noqa: F401


def test_every_change_needs_the_login_and_our_own_page(site):
    routes = [route for route in make_app(site.display).router.routes() if route.method not in ("GET", "HEAD")]
    paths = {route.resource.canonical.replace("{", "").replace("}", "") for route in routes}
    changes = paths - {"/api/login", "/api/logout"}
    assert len(changes) > 3
    assert {site.post(path).status for path in changes} == {401}
    site.log_in()
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": f"{site.url}.example"}):
        assert {site.post(path, headers=headers).status for path in paths} == {403}
    assert site.get("/api/live/events", {"Origin": "http://other.example"}).status == 403


def test_only_its_own_names_are_served(tmp_path):
    with running_display(tmp_path, names=("Line1.example",)) as site:
        for host in ("localhost:80", "[::1]:8080", "192.168.1.5", "line1.example.", socket.gethostname()):
            assert site.get("/", {"Host": host}).status == 200, host
        for host in ("other.example", "127.0.0.1.example", "localhost.example", "[x", ""):
            assert site.get("/", {"Host": host}).status in (400, 403), host
        assert "frame-ancestors 'none'" in site.get("/").headers["Content-Security-Policy"]
        assert site.get("/page/../login.py").status in (403, 404)


def test_a_login_ends_by_logout_and_by_a_new_password(site):
    def is_in(cookie):
        site.post("/api/logout", headers={"Origin": site.url, "Cookie": "none=0"})  # empties the client's own jar
        return site.get("/api/login", {"Cookie": cookie}).json["logged_in"]

    first, second = (site.post("/api/login", {"password": PASSWORD}).headers["Set-Cookie"] for _ in range(2))
    assert "HttpOnly" in first
    assert "SameSite=Strict" in first
    first, second = first.split(";")[0], second.split(";")[0]
    assert (is_in(first), is_in(second), is_in(first + "x")) == (True, True, False)
    site.post("/api/logout", headers={"Origin": site.url, "Cookie": first})
    assert (is_in(first), is_in(second)) == (False, True)
    set_password(site.display.data, "another one")
    assert not is_in(second)


def test_a_login_expires_and_attempts_are_limited(tmp_path):
    now_s = 0
    login = Login(tmp_path, lambda: now_s)
    set_password(tmp_path, "caf\u00e9 au lait")
    token = login.begin("tablet", login.check("cafe\u0301 au lait"))
    assert [login.may_try("guesser") for _ in range(6)] == [True] * 5 + [False]
    assert sum(login.may_try(f"guesser {number}") for number in range(100)) == 25
    now_s = SESSION_S - 1
    assert login.may_try("guesser")
    assert login.knows(token)
    now_s = SESSION_S
    assert not login.knows(token)


def test_guessing_and_oversized_bodies_are_refused(site):
    assert site.post("/api/login", {"password": "x" * 5000}).status == 413
    assert site.post("/api/login", b"\xff{").status == 400
    assert site.post("/api/login", b"", {"Origin": site.url, "Content-Length": MOST_UPLOAD_BYTES + 1}).status == 413
    assert [site.post("/api/login", {"password": "wrong"}).status for _ in range(6)] == [400] * 5 + [429]
    assert site.post("/api/login", {"password": PASSWORD}).status == 429


def test_nobody_gets_in_until_the_command_has_set_a_password(tmp_path):
    def set_by_command(password):
        typed = f"{password}\n{password}\n"
        return CliRunner().invoke(main, ["display", "--set-password", "--data", str(tmp_path)], input=typed)

    with running_display(tmp_path, password=None) as site:
        assert "--set-password" in site.post("/api/login", {"password": ""}).json["error"]
        assert "give 8 to" in set_by_command("short").stderr
        assert set_by_command(PASSWORD).exit_code == 0
        site.log_in()
    assert PASSWORD not in (tmp_path / "login.json").read_text()


def test_a_port_in_use_and_a_bad_certificate_are_explained(site, tmp_path):
    port = int(site.url.rpartition(":")[2])
    for settings, cause in (({"port": port}, "in use"), ({"cert_file": __file__}, "PEM"), ({"key_file": "k"}, "cert")):
        with pytest.raises(EdgeError, match=cause), running_display(tmp_path / "other", **settings):
            pass


def test_a_missing_extra_and_a_missing_station_are_explained(edge_command, monkeypatch, tmp_path):
    monkeypatch.setattr("edge.cli.display.stop_on_signals", object)
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    assert "edge-inspect[display]" in edge_command("display", NO_STATION, "--data", tmp_path).stderr
    assert edge_command("display", "--data", tmp_path).exit_code == 2


def test_it_serves_https(tmp_path):
    files = {name: str(tmp_path / name) for name in ("cert_file", "key_file")}
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=edge -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", files["cert_file"], "-keyout", files["key_file"]], check=True)
    with running_display(tmp_path / "data", **files) as site:
        trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=files["cert_file"]))
        body = f'{{"password": "{PASSWORD}"}}'.encode()
        request = urllib.request.Request(f"{site.url}/api/login", body, {"Origin": site.url})
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(request) as reply:
            assert "Secure" in reply.headers["Set-Cookie"]


def test_as_a_service_it_reports_progress_and_stores_all_when_stopped(systemd, tmp_path):  # noqa: F811
    with running_station() as endpoint:
        (config := tmp_path / "edge.toml").write_text(
            f'[station]\npublish = "{endpoint}"\n[display]\nport = 0\ndata = "data"'
        )
        command, said = [sys.executable, "-m", "edge", "display", "--config", config], []
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert any("http://127.0.0.1:" in line for line in process.stderr)
                wait_until(lambda: said.extend(systemd()) or said.count("WATCHDOG=1") > 20)
            finally:
                process.send_signal(signal.SIGTERM)
            process.communicate()
    assert (process.returncode, said.count("READY=1"), systemd()[-1]) == (0, 1, "STOPPING=1")
    with Archive(tmp_path / "data" / "archive") as archive:
        assert archive.summary().total > 0
