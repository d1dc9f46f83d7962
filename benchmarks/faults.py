"""Every fault at a random moment, against the simulator's truth: `sudo python -m benchmarks.faults [SEED] [PAIRS]`.

Each fault comes alone, and then PAIRS times two come together. With `--careless` the nodes are broken on purpose, and
the checks must fail. Needs `ip` and `mosquitto`.
"""

import json
import math
import random
import signal
import sys
import tempfile
import time
from bisect import bisect_right
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
import zmq

from benchmarks.closed_loop import PERMIT_PIN, RELAY_S
from benchmarks.rigged import lines_of
from benchmarks.soak import archived
from benchmarks.testbed import ENDPOINT, NODES, WITH_DISKS, Testbed
from benchmarks.timing import machine, print_table
from edge.archive.records import Gap
from edge.bus.asker import Asker
from edge.bus.wire import command_endpoint
from edge.capture.sim.line import SimulatedLine
from edge.commands import SetRegion

RECOVERY_S = 60
STALL_S = 0.04  # two toggles of the permit


@contextmanager
def signalled(service, first, last=None):
    process = service.process
    service.signal(first)
    yield
    process.send_signal(last) if last else process.wait()


@contextmanager
def stepped(bed, by_s):
    bed.step_clock(by_s)
    yield
    bed.step_clock(0)


@contextmanager
def power_cut(bed, longer_s=0):
    """The station's end closes no connection."""
    with bed.cable_out():
        bed.services["station"].signal(signal.SIGKILL)
        time.sleep(longer_s)
        yield


def faults_of(bed):
    faults = {"cable out": bed.cable_out, "station's power cut": partial(power_cut, bed)}
    faults["station's power cut, 27 s longer"] = partial(power_cut, bed, 27)  # TCP has backed off by then
    for name in NODES:
        faults[f"{name} killed"] = partial(signalled, bed.services[name], signal.SIGKILL)
        faults[f"{name} restarted"] = partial(signalled, bed.services[name], signal.SIGTERM)
    for name, service in bed.services.items():
        faults[f"{name} frozen"] = partial(signalled, service, signal.SIGSTOP, signal.SIGCONT)
    faults |= {f"{name}'s disk full": partial(bed.full_disk, name) for name in WITH_DISKS}
    return faults | {"clock a day on": partial(stepped, bed, 86_400), "clock a year back": partial(stepped, bed, -3e7)}


class Operator:
    """Uses the line, and remembers what it was told is stored."""

    def __init__(self, bed):
        self._bed, self.shown, self.corrected, self.region = bed, set(), set(), None

    def newest(self):
        page = self._bed.ask_page("/api/archive/verdicts?limit=1")
        if verdict := page and page["entries"] and page["entries"][0]["verdict"]:
            self.shown.add(key := (verdict["run"], verdict["seq"]))
            return key
        return None

    def correct(self):
        if key := self.newest():
            wish = {"station": "edge", "run": key[0], "seq": key[1], "label": "broken"}
            self.corrected |= {key} if self._bed.ask_page("/api/archive/correct", wish) else set()

    def choose_region(self):
        region = [0, 0, 830 if self.region and self.region[2] == 832 else 832, 624]
        with zmq.Context() as context:
            asker = Asker(context, command_endpoint(ENDPOINT), self._bed.config.plant.keys)
            with asker.socket:
                if asker.socket.poll(2000, zmq.POLLOUT) and asker.ask(SetRegion(id=1, region=tuple(region))):
                    answers = asker.answers() if asker.socket.poll(5000) else []
                    self.region = region if answers and not answers[0].error else None

    def region_is_stored(self):
        with suppress(FileNotFoundError):
            stored = json.loads((self._bed.folder / "station" / "chosen" / "choices.json").read_text())
            return self.region in (None, stored["region"]["box"])
        return self.region is None


def recovery_s(bed, operator):
    """Until a new verdict is in the archive and at the broker, and the belt may run with the gate shut."""
    began_s, waits_for = time.monotonic(), {"archive", "broker", "sorting", "region"}
    while waits_for and time.monotonic() < began_s + RECOVERY_S:
        time.sleep(0.25)
        new = {(run, seq) for run, seq, _, at_s, _ in lines_of(bed.folder / "verdicts", 2**17) if at_s > began_s}
        edges = {pin: (at_s, level) for at_s, pin, level in lines_of(bed.folder / "pins", 2**15) if at_s > began_s}
        done = {
            "archive": "archive" in waits_for and new and operator.newest() in new,
            "broker": any((each["run"], each["seq"]) in new for each in bed.at_broker[-1:]),
            "sorting": new and PERMIT_PIN in edges and not edges.get(bed.config.conveyor.gates[0].pin, (0, 1))[1],
            "region": operator.region_is_stored(),
        }
        waits_for -= {what for what, is_done in done.items() if is_done}
    if waits_for:
        print(f"not recovered: {waits_for}", file=sys.stderr)
        operator.region = None
    return math.inf if waits_for else time.monotonic() - began_s


def sorting(bed, until_s):
    """The simulated belt never stops, so a part that meets the gate with the relay open counts as held."""
    line, sim, (gate,) = SimulatedLine(bed.config.sim), bed.config.sim, bed.config.conveyor.gates
    pins, said = lines_of(bed.folder / "pins"), []
    toggles_s = [-math.inf, *(at_s for at_s, pin, _ in pins if pin == PERMIT_PIN), math.inf]
    edges = [(-math.inf, False), *((at_s, level) for at_s, pin, level in pins if pin == gate.pin)]
    for _, _, outcome, said_s, place in lines_of(bed.folder / "verdicts"):
        if place:
            travel_mm = line.travel_mm(place[0] - sim.epoch_s)
            said.append((travel_mm - place[1], travel_mm - place[2], *place[3], said_s, outcome))
    score = Counter()
    for part in line.parts(0, line.travel_mm(until_s - sim.epoch_s) - 2 * gate.distance_mm):
        along_mm, across_mm = (part.lead_mm + part.trail_mm) / 2, sum(part.across_mm) / 2
        at_s = sim.epoch_s + (along_mm + gate.distance_mm) / sim.speed_mm_s
        own = {
            outcome
            for lead_mm, trail_mm, low_mm, high_mm, said_s, outcome in said
            if lead_mm <= along_mm <= trail_mm and low_mm <= across_mm <= high_mm and said_s < at_s
        }
        kind = "passed" if "pass" in own else "rejected" if own - {"error"} else "uninspected"
        after = bisect_right(toggles_s, at_s)
        if at_s - toggles_s[after - 1] > RELAY_S:
            fate = "held"
        elif edges[bisect_right(edges, (at_s, True)) - 1][1]:
            fate = "ejected"
        else:
            fate = "through, conveyor stalled" if toggles_s[after] - toggles_s[after - 1] > STALL_S else "through"
        score[kind, fate] += 1
    return score


def unaccounted(made, have, gaps):
    """Those that are neither had nor in a gap."""
    return sum(
        not any(
            gap["run"] == run and gap["first_seq"] <= seq <= (seq if gap["last_seq"] is None else gap["last_seq"])
            for gap in gaps
        )
        for run, seq in made - have
    )


def harm(bed, operator, rng, pairs):
    faults, rows = faults_of(bed), [["the start", "", recovery_s(bed, operator)]]
    alone = [[name] for name in rng.sample(list(faults), len(faults))]
    for names in alone + [rng.sample(list(faults), 2) for _ in range(pairs)]:
        time.sleep(rng.uniform(1, 3))
        operator.correct()
        lasts_s = rng.choice([0.15, 0.6, 3, 8]) if "frozen" in names[0] else rng.uniform(2, 9)
        with ExitStack() as harms:
            for name in names:
                harms.enter_context(faults[name]())
            if names == ["station's disk full"]:
                operator.choose_region()
            if any("display's disk" in name for name in names):
                operator.correct()
            time.sleep(lasts_s := 0 if all(name.endswith(("killed", "restarted")) for name in names) else lasts_s)
        rows.append([" and ".join(names), f"{lasts_s:.1f}", recovery_s(bed, operator)])
        print(*rows[-1], file=sys.stderr)
    return rows


def main(folder, seed=0, pairs=10):
    with Testbed(folder, seed) as bed:
        bed.start()
        rows, until_s = harm(bed, operator := Operator(bed), random.Random(seed), pairs), time.monotonic()
        made = {(run, seq) for run, seq, *_ in lines_of(folder / "verdicts")}
        rows.append(["the end", "", recovery_s(bed, operator)])
        bed.services["display"].signal(signal.SIGKILL)
        bed.services["display"].close()
        records = list(archived(folder / "display"))
    gaps = [msgspec.structs.asdict(each) for each in records if isinstance(each, Gap)]
    entries = [each for each in records if not isinstance(each, Gap)]
    stored = {(each.verdict.run, each.verdict.seq): each.correction for each in entries}
    sent, score = {(each["run"], each["seq"]) for each in bed.at_broker}, sorting(bed, until_s)
    failures = {
        "uninspected parts through": score["uninspected", "through"],
        "rejected parts through": score["rejected", "through"],
        "verdicts neither archived nor in a recorded gap": unaccounted(made, set(stored), gaps),
        "verdicts archived twice": len(entries) - len(stored),
        "verdicts neither at the broker nor reported lost": unaccounted(made, sent, bed.lost_at_broker),
        f"of {len(operator.shown)} verdicts shown as stored, gone": len(operator.shown - set(stored)),
        f"of {len(operator.corrected)} corrections, gone": sum(not stored.get(key) for key in operator.corrected),
        f"faults not got over in {RECOVERY_S} s": sum(math.isinf(row[2]) for row in rows),
        "processes that ended unasked": sum(service.own_exits for service in bed.services.values()),
    }
    print_table(["fault", "lasted, s", "recovered in, s"], [[*row[:2], f"{row[2]:.1f}"] for row in rows])
    fates = ("through", "through, conveyor stalled", "ejected", "held")
    kinds = ("passed", "rejected", "uninspected")
    print_table(["parts", *fates], [[kind, *(score[kind, fate] for fate in fates)] for kind in kinds])
    print_table(["must be 0", ""], list(failures.items()))
    print(f"Of {len(made)} verdicts, the archive lacks {len(made - set(stored))} and the broker {len(made - sent)}.")
    print(f"The broker got {len(bed.at_broker) - len(sent)} twice. {machine()}")
    return any(failures.values()) or not (operator.corrected and score["passed", "through"])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that namespaces and disks are removed
    scratch = Path(tempfile.mkdtemp(prefix="edge-faults-"))
    print(f"The logs are in {scratch}", file=sys.stderr)
    if "--careless" in sys.argv:
        sys.argv.remove("--careless")
        (scratch / "careless").touch()
    sys.exit(main(scratch, *map(int, sys.argv[1:])))
