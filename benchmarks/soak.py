"""Station, conveyor and display as processes, for many parts: `python -m benchmarks.soak spectra|seeds [PARTS]`.

Spectra pass a photo-eye as fast as the line takes them. Seeds are tracked on the simulated belt, in real time.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Thread

import numpy as np
import zmq

from benchmarks.line import seed_inspector
from benchmarks.rigged import EYE_PIN, lines_of
from benchmarks.station import cpu_s_and_mb
from benchmarks.timing import machine, print_table
from edge.archive import Archive
from edge.config import load_config
from edge.inspection.recipe import save_recipe
from edge.learn.spectra.teach import teach_spectra
from edge.spectra.spectrum import Labelled, Spectra
from tests.plant import free_port

SPECTRA = """
station = {{ recipe = "a.recipe", source = "ipc://{folder}/in", publish = "{endpoint}", parts = "triggered" }}
spectra = {{ answer_ms = 5000, lost_ms = 10000 }}
[conveyor]
speed_mm_s = 300
verdict_ms = 5000
eye = {{ pin = {eye}, debounce_ms = 0 }}
permit.pin = 26
gates = [{{ name = "reject", pin = 17, distance_mm = 1800, margin_mm = 0, least_pulse_ms = 2 }}]
"""
SEEDS = """
station = {{ recipe = "a.recipe", source = "sim", publish = "{endpoint}", workers = 1, queue_frames = 20 }}
sim = {{ scene = "seeds", parts = {parts}, defective_share = 0.15, seeds_in_view = 60 }}
plant = {{ journal_mb = 1, pictures_mb = 8 }}
belt.readout_ms = 10
[conveyor]
speed_mm_s = 300
origins = ["simulated"]
permit.pin = 26
gates = [{{ name = "reject", pin = 17, distance_mm = 900, margin_mm = 3 }}]
"""
SAMPLE_S, PATIENCE_S = 5, 120


@contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.terminate()


def instrument(folder, endpoint):
    """Teaches the recipe, and returns what answers each trigger with a spectrum that names it."""
    rng, nm, labels = np.random.default_rng(0), np.linspace(950, 1650, 32).round(1), ["good", "bad"] * 50
    values = 1 + np.sin(nm / np.tile([[50], [55]], (50, 1))) / 3 + rng.normal(0, 0.01, (100, len(nm)))
    save_recipe(teach_spectra(Labelled(Spectra(nm, values, labels), labels, None, [])).recipe, folder / "a.recipe")
    bodies = [json.dumps({"wavelengths": nm.tolist(), "values": row.round(4).tolist()})[:-1] for row in values]

    def answer():
        with zmq.Context() as context, context.socket(zmq.SUB) as bus, context.socket(zmq.PUSH) as scans:
            bus.subscribe(b"trigger")
            bus.connect(endpoint)
            scans.connect(f"ipc://{folder}/in")
            while True:
                trigger = json.loads(bus.recv_multipart()[1])["id"]
                scans.send_string(f'{bodies[trigger % len(bodies)]}, "trigger": {trigger}}}')

    return answer


def archived(folder):
    """Every entry, newest first, and then the gaps."""
    with Archive(folder / "archive") as archive:
        entries, before = archive.entries(limit=5000)
        yield from entries
        while before:
            entries, before = archive.entries(before=before, limit=5000)
            yield from entries
        yield from archive.gaps()


def own_kb(pid):
    """Without the pages of files, which the kernel may take back, and so hide a leak."""
    return sum(map(int, re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text())))


def sampled(folder, processes, is_over):
    """Rows of the verdicts so far and each process's memory."""
    samples, moved_s = [[0]], time.monotonic()
    while not is_over(samples[-1][0]):
        time.sleep(SAMPLE_S)
        heard = lines_of(folder / "heard", 2**12)[-1:] or [[0]]
        if lines_of(folder / "heard", 2**12)[20:]:  # the others have connected by now
            (folder / "go").touch()
        moved_s = time.monotonic() if heard[0][0] > samples[-1][0] else moved_s
        assert time.monotonic() < moved_s + PATIENCE_S, f"the line stands: {heard}"
        samples.append([heard[0][0], *(own_kb(process.pid) for process in processes.values())])
        print(time.strftime("%X"), *samples[-1], file=sys.stderr)
    return np.array([row for row in samples[1:] if all(row)])


def soak(kind, parts, folder):
    endpoint, path = f"tcp://127.0.0.1:{free_port()}", folder / "line.toml"
    settings = {"spectra": SPECTRA, "seeds": SEEDS}[kind]
    path.write_text(settings.format(folder=folder, endpoint=endpoint, parts=parts, eye=EYE_PIN))
    if kind == "spectra":
        (folder / "feed").write_text(str(parts))
        Thread(target=instrument(folder, endpoint), daemon=True).start()
    else:
        save_recipe(seed_inspector(load_config(path).sim).recipe, folder / "a.recipe")
    calls = {
        "conveyor": ("benchmarks.rigged", folder, "conveyor", path),
        "display": ("edge", "display", endpoint, "--data", folder / "display", "--port", 0),
        "station": ("edge", "run", path),
    }
    with ExitStack() as stack:
        processes = {}
        for name, call in calls.items():
            time.sleep(8 * (name == "station"))  # so that the conveyor hears seq 0
            processes[name] = stack.enter_context(running(*call))
        station = processes["station"]
        samples = sampled(folder, processes, lambda heard: heard >= parts or not own_kb(station.pid))
        cpu_s = [cpu_s_and_mb(process.pid)[0] for process in processes.values()]
    heard, out_of_sequence, counts = lines_of(folder / "heard")[-1]
    seqs = np.array([each.verdict.seq if hasattr(each, "verdict") else -1 for each in archived(folder / "display")])
    whole = np.array_equal(seqs[::-1], np.arange(heard))
    late, rows = samples[samples[:, 0] >= heard / 2], []
    for column, name in enumerate(calls, 1):
        quarters = np.interp(np.arange(1, 5) * heard / 4, samples[:, 0], samples[:, column]) / 1024
        slope = np.polyfit(late[:, 0], late[:, column] * 1024, 1)[0]
        rows.append([name, ", ".join(f"{mb:.1f}" for mb in quarters), f"{slope:.2f}", f"{cpu_s[column - 1]:.0f}"])
    print_table(["", "MB at each quarter", "bytes a part, second half", "CPU s"], rows)
    print(f"The conveyor heard {heard} verdicts, {out_of_sequence} out of sequence, and counted {counts}.")
    print(f"The archive has {(seqs >= 0).sum()} verdicts and {(seqs < 0).sum()} gaps; each seq once, in order: {whole}")
    print(machine())
    return whole and not out_of_sequence


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        usual = {"spectra": 10**6, "seeds": 20_000}[sys.argv[1]]
        sys.exit(not soak(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else usual, Path(scratch)))
