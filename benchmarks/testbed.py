"""A whole plant to do harm to: two network namespaces, a small disk for each process, and a stand-in for systemd."""

import ctypes
import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.line import seed_inspector
from edge.bus.keys import make_keys
from edge.config import load_config
from edge.files import write_atomically
from edge.inspection.recipe import save_recipe
from edge.nodes.display.login import set_password

NODES, WITH_DISKS = ("station", "conveyor", "display", "bridge"), ("station", "display", "bridge")
ENDPOINT, PAGE, PASSWORD = "tcp://10.77.0.1:5556", "http://127.0.0.1:8080", "benchmark"
LINE = """
station = {{ recipe = "a.recipe", source = "sim", publish = "{endpoint}", data = "station", workers = 1 }}
sim = {{ scene = "seeds", seed = {seed}, defective_share = 0.1, seeds_in_view = 12, epoch_s = {epoch_s} }}
plant.keys = "keys"
belt.readout_ms = 10
[conveyor]
speed_mm_s = 300
origins = ["simulated"]
stations = [{{ endpoint = "{endpoint}", view_mm = 416 }}]
permit.pin = 26
gates = [{{ name = "reject", pin = 17, distance_mm = 700, margin_mm = 3 }}]
"""
_CLONE_NEWNET, _STATION_MAC = 0x40000000, "02:00:00:00:00:01"


def shell(text):
    subprocess.run(text.split(), check=True)


class Service:
    """Started again whenever it ends, after its unit's pause."""

    def __init__(self, command, log, pause_s):
        self._command, self._log, self._pause_s, self._ending = list(map(str, command)), log, pause_s, Event()
        self.own_exits = 0  # that no signal asked for
        self._start()
        self._keeper = Thread(target=self._keep)
        self._keeper.start()

    def signal(self, number):
        self._signalled = True
        self.process.send_signal(number)

    def close(self):
        self._ending.set()
        while self._keeper.is_alive():
            self.process.terminate()
            self._keeper.join(20)
            self.process.kill()

    def _start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, start_new_session=True)
        self._signalled = False

    def _keep(self):
        while self.process.wait() is not None and not self._ending.wait(self._pause_s):
            self.own_exits += not self._signalled
            self._start()


class Testbed(ExitStack):
    """The station has one namespace. The other nodes, the broker and this process share the other."""

    def __init__(self, folder, seed):
        super().__init__()
        self.folder, self._seed, self.services = folder, seed, {}
        self.at_broker, self.lost_at_broker = [], []
        self._near, self._far = (f"edge-faults-{os.getpid()}-{end}" for end in ("nodes", "station"))
        self._browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor)

    def start(self):
        folder, path = self.folder, self.folder / "line.toml"
        self._make_network()
        for name in WITH_DISKS:
            (folder / name).mkdir()
            shell(f"mount -t tmpfs -o size=100m tmpfs {folder / name}")
            self.callback(shell, f"umount {folder / name}")
        make_keys(folder / "keys")
        set_password(folder / "display", PASSWORD)
        self.step_clock(0)
        path.write_text(LINE.format(endpoint=ENDPOINT, seed=self._seed, epoch_s=time.monotonic()))
        self.config = load_config(path)
        save_recipe(seed_inspector(self.config.sim).recipe, folder / "a.recipe")
        (folder / "broker.conf").write_text("listener 1883 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0")
        self._serve("broker", ["mosquitto", "-c", folder / "broker.conf"], 1)
        self._listen_to_broker()
        edge, keys = [sys.executable, "-m", "benchmarks.rigged", folder], ["--keys", folder / "keys"]
        commands = {
            "conveyor": [*edge, "conveyor", path],
            "display": [*edge, "display", ENDPOINT, *keys, "--data", folder / "display"],
            "bridge": [*edge, "bridge", ENDPOINT, "mqtt://127.0.0.1", *keys, "--state", folder / "bridge"],
            "station": ["ip", "netns", "exec", self._far, *edge, "run", path],
        }
        for name, command in commands.items():
            unit = Path(__file__).parents[1].joinpath("systemd", f"edge-{name}.service").read_text()
            self._serve(name, command, int(re.search(r"RestartSec=(\d+)", unit)[1]))

    def ask_page(self, path, body=None):
        """None if the display does not answer, or refuses."""
        headers = {"Origin": PAGE, "Content-Type": "application/json"}
        request = urllib.request.Request(PAGE + path, body and json.dumps(body).encode(), headers)
        try:
            with self._browser.open(request, timeout=10 if body else 2) as answer:
                return json.load(answer)
        except (OSError, ValueError) as error:
            if getattr(error, "code", None) == 401 and path != "/api/login":
                return self.ask_page("/api/login", {"password": PASSWORD}) is not None and self.ask_page(path, body)
            if hasattr(error, "code"):
                print(f"the display refuses: {error.read().decode()}", file=sys.stderr)
            return None

    def step_clock(self, by_s):
        write_atomically(self.folder / "step", str(by_s).encode(), durable=False)

    @contextmanager
    def cable_out(self):
        shell(f"ip -n {self._far} link set cable down")
        yield
        shell(f"ip -n {self._far} link set cable up")

    @contextmanager
    def full_disk(self, name):
        with suppress(OSError), (self.folder / name / "ballast").open("wb", 0) as ballast:
            while True:
                ballast.write(bytes(2**20))
        yield
        (self.folder / name / "ballast").unlink()

    def _serve(self, name, command, pause_s):
        self.services[name] = Service(command, self.folder / f"{name}.log", pause_s)
        self.callback(self.services[name].close)

    def _make_network(self):
        for name in (self._far, self._near):
            shell(f"ip netns add {name}")
            self.callback(shell, f"ip netns delete {name}")
        shell(f"ip -n {self._far} link add cable address {_STATION_MAC} type veth peer name cable netns {self._near}")
        for number, name in enumerate((self._far, self._near), 1):
            for order in (f"address add 10.77.0.{number}/24 dev cable", "link set cable up", "link set lo up"):
                shell(f"ip -n {name} {order}")
        # So that a cut loses packets in silence, as it does behind a router, and no failed ARP tells of it.
        shell(f"ip -n {self._near} neighbour add 10.77.0.1 lladdr {_STATION_MAC} dev cable nud permanent")
        with Path("/run/netns", self._near).open() as namespace:
            if ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET):
                raise OSError("the namespace cannot be entered")

    def _listen_to_broker(self):
        def hear(_client, _data, message):
            kept = self.at_broker if message.topic.endswith("verdict") else self.lost_at_broker
            kept.append(json.loads(message.payload))

        client, subscribed = Client(CallbackAPIVersion.VERSION2), Event()
        client.on_message, client.on_subscribe = hear, lambda *_: subscribed.set()
        client.on_connect = lambda *_: client.subscribe([("edge/+/verdict", 1), ("edge/+/lost", 1)])
        client.connect_async("127.0.0.1", keepalive=600)
        client.loop_start()
        self.callback(client.loop_stop)
        assert subscribed.wait(30)
