"""`edge run` on spectra: a replayed table, a socket and a followed folder, as a subscriber sees them.

python benchmarks/spectra_station.py [ROWS]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import zmq
from timing import machine, print_table

from edge.inspection.recipe import save_recipe
from edge.learn.spectra.teach import teach_spectra
from edge.spectra.spectrum import Labelled, Spectra

NM = np.linspace(950, 1650, 200).round(1)
HEADER = ",".join(map(str, NM)) + "\n"


@contextmanager
def station(folder: Path, *source: str) -> Iterator[zmq.Socket[bytes]]:
    call = ["run", "--recipe", str(folder / "a.recipe"), "--publish", f"ipc://{folder}/bus", "--source", *source]
    with subprocess.Popen([sys.executable, "-m", "edge", *call], stderr=subprocess.DEVNULL) as process:
        try:
            socket = zmq.Context.instance().socket(zmq.SUB)
            socket.rcvtimeo, socket.rcvhwm = 60_000, 0
            for topic in (b"status", b"verdict"):
                socket.subscribe(topic)
            socket.connect(f"ipc://{folder}/bus")
            while json.loads(socket.recv_multipart()[1]).get("state") != "running":
                pass
            yield socket
        finally:
            process.terminate()
            socket.close(0)


def hear(socket: zmq.Socket[bytes], verdicts: int) -> float:
    while verdicts:
        verdicts -= socket.recv_multipart()[0] == b"verdict"
    return time.perf_counter()


def spread(taken_s: list[float]) -> str:
    return "median {:.2f} ms, 99% {:.2f} ms".format(*np.quantile(taken_s, [0.5, 0.99]) * 1000)


def main(folder: Path, rows: int) -> None:
    labels = ["good", "bad"] * 50
    values = 1 + np.sin(NM / np.tile([[50], [55]], (50, 1))) / 3 + np.random.default_rng(0).normal(0, 0.01, (100, 200))
    save_recipe(teach_spectra(Labelled(Spectra(NM, values, labels), labels, None, [])).recipe, folder / "a.recipe")
    lines = [",".join(f"{value:.5f}" for value in row) + "\n" for row in values]
    (folder / "day.csv").write_text(HEADER + "".join(lines) * (rows // 100))
    results = []
    with station(folder, str(folder / "day.csv")) as bus:
        began_s = time.perf_counter()
        results.append((f"a table of {rows:,} rows, reading included", f"{hear(bus, rows) - began_s:.1f} s"))

    message = json.dumps({"wavelengths": NM.tolist(), "values": values[0].tolist()}).encode()
    with station(folder, f"ipc://{folder}/in") as bus, zmq.Context.instance().socket(zmq.PUSH) as sender:
        sender.connect(f"ipc://{folder}/in")
        taken_s = []
        for _ in range(500):
            time.sleep(0.002)
            began_s = time.perf_counter()
            sender.send(message)
            taken_s.append(hear(bus, 1) - began_s)
        results.append(("sent on the socket, to its verdict heard", spread(taken_s[10:])))
        began_s = time.perf_counter()
        for _ in range(5000):
            sender.send(message)
        results.append(("a burst of 5,000 on the socket", f"{5000 / (hear(bus, 5000) - began_s):,.0f} a second"))

    (scans := folder / "scans").mkdir()
    for number in range(rows):
        (scans / f"old-{number}.csv").touch()
    with station(folder, str(scans), "--follow") as bus:
        taken_s = []
        for number in range(30):
            (scans / f"{number}.csv").write_text(HEADER + lines[number])
            began_s = time.perf_counter()
            taken_s.append(hear(bus, 1) - began_s)
        results.append((f"a file closed among {rows:,} old ones, to its verdict", spread(taken_s)))
    print_table([machine(), "time"], results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100_000)
