"""The real station and the real conveyor node on mock pins, in real time: `python -m benchmarks.pulses`."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
import time
from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin

from benchmarks.line import seed_inspector
from benchmarks.timing import machine
from edge.bus.subscriber import follow, subscribe
from edge.capture.sim.line import SimulatedLine
from edge.config import load_config
from edge.inspection.recipe import save_recipe
from edge.messages import BusVerdict
from edge.nodes.conveyor.node import Node, conveyor_settings

LINE = """
station = {{ recipe = "seeds.recipe", source = "sim", publish = "tcp://127.0.0.1:15556" }}
sim = {{ scene = "seeds", parts = 600, defective_share = 0.3, epoch_s = {epoch_s} }}
belt.readout_ms = 10
[conveyor]
speed_mm_s = 300
origins = ["simulated"]
gates = [{{ name = "reject", pin = 17, distance_mm = 600, margin_mm = 3, lane_mm = [-156, 156] }}]
"""
FROZEN_AT_S, FROZEN_FOR_S = 32, 3


class TimedPin(MockPin):
    edges_s = []  # noqa: RUF012  # there is one gate

    def _change_state(self, value):
        if changed := super()._change_state(value):
            self.edges_s.append(time.monotonic())
        return changed


def verdicts_of(endpoint):
    with subscribe(endpoint) as socket:
        return [message for message in follow(socket, lambda text: None) if isinstance(message, BusVerdict)]


def run(path, config):
    """The station is frozen once. Both ends read one clock here, so a pulse's right time follows from its verdict."""
    stop, quiet = Event(), {"stderr": subprocess.DEVNULL}
    sys.setswitchinterval(0.0005)
    with Node(conveyor_settings(config), None, lambda text: None) as node, ThreadPoolExecutor(2) as threads:
        gc.freeze()
        heard, counts = threads.submit(verdicts_of, config.station.publish), threads.submit(node.run, stop)
        with subprocess.Popen([sys.executable, "-m", "edge", "run", path], **quiet) as station:
            time.sleep(config.sim.epoch_s + FROZEN_AT_S - time.monotonic())
            os.kill(station.pid, signal.SIGSTOP)
            time.sleep(FROZEN_FOR_S)
            os.kill(station.pid, signal.SIGCONT)
        time.sleep(2)
        stop.set()
    print(f"the node counted {counts.result()}")
    return heard.result()


def main(folder):
    Device.pin_factory = MockFactory(pin_class=TimedPin)
    path = folder / "line.toml"
    path.write_text(LINE.format(epoch_s=0))
    save_recipe(seed_inspector(load_config(path).sim).recipe, folder / "seeds.recipe")
    path.write_text(LINE.format(epoch_s=time.monotonic() + 5))
    config = load_config(path)
    verdicts, (gate,), speed_mm_s = run(path, config), config.conveyor.gates, config.conveyor.speed_mm_s

    def is_open(at_s):
        return bisect_right(TimedPin.edges_s, at_s) % 2 == 1

    parts = SimulatedLine(config.sim).parts(0, float("inf"))
    at_gate_s = [
        config.sim.epoch_s + ((each.lead_mm + each.trail_mm) / 2 + gate.distance_mm) / speed_mm_s for each in parts
    ]
    through = [part for part, at_s in zip(parts, at_gate_s, strict=True) if not is_open(at_s)]
    print(f"{len(parts)} seeds, {sum(part.defective for part in parts)} defective")
    print(f"{len(through)} went through, {sum(part.defective for part in through)} of them defective")

    places = [verdict.place for verdict in verdicts if verdict.outcome != "pass" and verdict.place]
    due_s = np.array(
        [place.at_s + (gate.distance_mm - gate.margin_mm - place.lead_mm) / speed_mm_s for place in places]
    )
    opened_s = [at_s for at_s in TimedPin.edges_s[2::2] if at_s < config.sim.epoch_s + FROZEN_AT_S]
    errors_ms = [1000 * np.abs(due_s - at_s).min() for at_s in opened_s]
    print(
        "{} pulses, off by {:.2f} ms (median), {:.2f} ms (99th percentile)".format(
            len(errors_ms), *np.percentile(errors_ms, (50, 99))
        )
    )
    print(machine())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
