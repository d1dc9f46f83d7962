"""The connection to the MQTT broker."""

import os
import re
import secrets
import ssl
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from edge.bus.news import News
from edge.errors import EdgeError, WrongCallError
from edge.files import printable
from edge.nodes.bridge.letters import Letter

PASSWORD_VARIABLE = "EDGE_MQTT_PASSWORD"
_ADDRESS = re.compile(r"(?:(mqtts?)://)?((?:[\w-]{1,63}\.)*[\w-]{1,63}|\[[\da-fA-F:]+\])(?::(\d{1,5}))?/?", re.ASCII)
_KEEPALIVE_S = 10


class BrokerSettings(NamedTuple):
    address: str
    topic: str = "edge"
    user: str | None = None
    password_file: str | None = None
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None


class Broker:
    """Sends with QoS 1. The client's own thread connects, and after a break sends again what was not acknowledged."""

    def __init__(self, settings: BrokerSettings, warn: Callable[[str], None]) -> None:
        try:
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError as error:
            raise EdgeError("the bridge needs paho-mqtt; pip install '.[plant]' in edge's checkout") from error
        host, port, uses_tls = _parsed(settings.address)
        if re.search(r"^\$|[+#]|^$|/$", settings.topic) or not settings.topic.isprintable():
            raise WrongCallError(f"--topic is {settings.topic!r}; give levels with no + or #, such as mill/line2")
        self._settings, self._news = settings, News(warn)
        self._sent = self._acknowledged = 0
        self._was_accepted = self._was_answered = False
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"edge{secrets.token_hex(8)}")
        if settings.user is not None:
            client.username_pw_set(settings.user, _password(settings.password_file))
        elif settings.password_file is not None:
            raise WrongCallError("--password-file is given with no user; give --user too")
        if uses_tls:
            client.tls_set_context(_tls(settings))
        elif settings.ca_file or settings.cert_file or settings.key_file:
            raise WrongCallError(f"{settings.address}: is not encrypted, yet certificates are given; write mqtts://")
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_publish = self._on_disconnect, self._on_publish
        client.reconnect_delay_set(1, 4)
        client.connect_async(host, port, _KEEPALIVE_S)

    def __enter__(self) -> "Broker":
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    @property
    def has_taken_all(self) -> bool:
        return self._acknowledged == self._sent

    def send(self, letters: list[Letter]) -> None:
        self._sent += len(letters)
        for letter in letters:
            self._client.publish(f"{self._settings.topic}/{letter.topic}", bytes(letter.body), 1, letter.retain)

    def _on_publish(self, *_: object) -> None:
        self._acknowledged += 1

    def _on_connect(self, _client: object, _data: object, _flags: object, reason: Any, _properties: object) -> None:
        self._was_accepted = not reason.is_failure
        if reason.is_failure:
            self._trouble(f"refuses the bridge ({reason})", "check --user and the password")
        else:
            self._news.tell(f"{self._settings.address}: connected")
        self._was_answered = True

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho passes none, but calls from its handler
        if isinstance(error, ssl.SSLCertVerificationError):
            self._trouble(f"is not trusted ({error.verify_message})", "give its authority with --ca-file")
        else:
            self._trouble(f"cannot be reached ({getattr(error, 'strerror', None) or error})", "check that it runs")

    def _on_disconnect(self, *_: object) -> None:
        if self._was_accepted:
            self._trouble("has gone", "check that it runs")
        elif not self._was_answered:
            self._trouble("hangs up", "check whether it wants mqtts:// or a client certificate")
        self._was_accepted = self._was_answered = False

    def _trouble(self, cause: str, cure: str) -> None:
        self._news.tell(f"{self._settings.address}: {cause}; {cure}. Verdicts are spooled meanwhile")


def _parsed(address: str) -> tuple[str, int, bool]:
    if "@" in address:  # not repeated, because it may hold a password
        raise WrongCallError(
            f"the broker's address holds a login; give --user, and the password in {PASSWORD_VARIABLE}"
        )
    match = _ADDRESS.fullmatch(address)
    if match is None or not 0 < int(match[3] or 1) < 2**16:
        raise WrongCallError(f"{address!r} is no broker's address; give mqtt://HOST:1883, or mqtts://HOST:8883 for TLS")
    uses_tls = match[1] == "mqtts"
    return match[2].strip("[]"), int(match[3] or (8883 if uses_tls else 1883)), uses_tls


def _password(path: str | None) -> str | None:
    if path is None:
        return os.environ.get(PASSWORD_VARIABLE)
    try:
        return next(line for line in Path(path).read_text(encoding="utf-8-sig").split("\n") if line.strip())
    except (OSError, UnicodeError, StopIteration) as error:
        cause = "is empty" if isinstance(error, StopIteration) else getattr(error, "strerror", "is not UTF-8 text")
        raise EdgeError(f"{printable(path)}: {cause}; give a file that holds the password") from error


def _tls(settings: BrokerSettings) -> ssl.SSLContext:
    if settings.key_file and not settings.cert_file:
        raise WrongCallError("--key-file is given with no certificate; give --cert-file too")
    files = settings.ca_file
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            files = " and ".join(filter(None, (settings.cert_file, settings.key_file)))
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # or OpenSSL would prompt
    except OSError as error:
        raise EdgeError(f"{files}: cannot be used ({error.strerror}); give PEM with no passphrase") from error
    return context
