"""The `edge` command with probes on it: `python -m benchmarks.rigged FOLDER ARGUMENTS...`.

Its pins are mock ones, and what the probes see is appended to files in FOLDER. Nothing that decides is replaced,
unless FOLDER has a file `careless`.
"""

import json
import os
import runpy
import sys
import time
from datetime import timedelta
from pathlib import Path
from threading import Thread

EYE_PIN = 4
_BURST_PARTS, _MOST_IN_FLIGHT = 24, 56


def log_to(path):
    """One unbuffered write for each line, so that a kill loses none."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    return lambda *fields: os.write(descriptor, json.dumps(fields).encode() + b"\n")


def lines_of(path, last_bytes=2**40):
    content = path.read_bytes() if path.exists() else b""
    return [json.loads(line) for line in content[-last_bytes:].split(b"\n")[len(content) > last_bytes : -1]]


def rig_station(folder):
    """Its wall clock is off by the seconds in the file `step`, and each verdict is logged before it is sent."""
    from edge.station.clock import Clock
    from edge.station.tally import Tally

    log, utc, stamp = log_to(folder / "verdicts"), Clock.utc, Tally.stamp

    def logged(tally, judged, job):
        verdict = stamp(tally, judged, job)
        place = (at := verdict.place) and (at.at_s, at.lead_mm, at.trail_mm, at.across_mm)
        log(verdict.run, verdict.seq, verdict.outcome, time.monotonic(), place)
        return verdict

    Clock.utc = lambda clock: utc(clock) + timedelta(seconds=float((folder / "step").read_text()))
    Tally.stamp = logged


def rig_conveyor(folder):
    """Logs its outputs and the `seq` that it hears. With a file `feed`, so many parts pass its photo-eye."""
    from gpiozero import Device
    from gpiozero.pins.mock import MockFactory, MockPin

    from edge.messages import BusVerdict
    from edge.nodes.conveyor.core import Conveyor

    log_pin, log_seq, receive = log_to(folder / "pins"), log_to(folder / "heard"), Conveyor.receive
    heard = {"verdicts": 0, "out of sequence": 0, "next": 0, "conveyor": None}

    class LoggedPin(MockPin):
        def _set_pull(self, value):
            if self.info.name != f"GPIO{EYE_PIN}":  # the eye holds its wire low, against the pull
                super()._set_pull(value)

        def _change_state(self, value):
            if (changed := super()._change_state(value)) and self.function == "output":
                log_pin(time.monotonic(), int(self.info.name.removeprefix("GPIO")), bool(value))
            self.clear_states()  # a mock pin remembers every edge
            return changed

    def counting(conveyor, message, now_s):
        heard["conveyor"] = conveyor
        if isinstance(message, BusVerdict):
            heard["out of sequence"] += message.seq != heard["next"]
            heard["verdicts"], heard["next"] = heard["verdicts"] + 1, message.seq + 1
        else:
            log_seq(heard["verdicts"], heard["out of sequence"], str(conveyor.counts))
        receive(conveyor, message, now_s)

    def feed(parts):
        while not heard["conveyor"] or heard["conveyor"].hold or not (folder / "go").exists():
            time.sleep(0.1)
        eye = Device.pin_factory.pin(EYE_PIN)
        for first in range(0, parts, _BURST_PARTS):
            while first + _BURST_PARTS - heard["verdicts"] > _MOST_IN_FLIGHT:
                time.sleep(0.004)
            for _ in range(min(_BURST_PARTS, parts - first)):
                eye.drive_high()
                eye.drive_low()

    Device.pin_factory, Conveyor.receive = MockFactory(pin_class=LoggedPin), counting
    if (folder / "feed").exists():
        Thread(target=feed, args=[int((folder / "feed").read_text())], daemon=True).start()


def make_careless():
    """Breaks what the checks are to prove: skipped belt passes, gaps stay unfilled, and corrections are dropped."""
    from edge.archive import Archive
    from edge.bus.sequence import Sequence
    from edge.nodes.conveyor.sorter import Sorter

    Sorter.give_up = Sequence._report = Archive.correct = lambda *_: None
    Sequence.wanted = lambda sequence: sequence.give_up("")


if __name__ == "__main__":
    probes = Path(sys.argv.pop(1))
    if rig := {"run": rig_station, "conveyor": rig_conveyor}.get(sys.argv[1]):
        rig(probes)
    if (probes / "careless").exists():
        make_careless()
    runpy.run_module("edge", run_name="__main__")
