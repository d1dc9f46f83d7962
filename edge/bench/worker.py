"""The process that prepares or times cases. It reports each with a line of JSON."""

import os
import sys
import tracemalloc
from pathlib import Path

import msgspec
from msgspec import Struct

from edge.bench.cases import SPECTRUM, SPECTRUM_SIZE, case_of, kind_of, recipe_in, taught
from edge.bench.machine import heat_of
from edge.bench.results import P99_SAMPLES, Row
from edge.bench.timing import Effort, in_turns, side_by_side, use_one_core
from edge.doctor.thermal import read_thermal
from edge.inspection.recipe import save_recipe
from edge.parallel import usable_cores

_PATIENCE = {"stage": 1, "method": 2, "task": 12}  # times the usual seconds, to reach a true 99th percentile
_PEERS_SHARE = 0.3  # only their median is used


class Order(Struct, frozen=True):
    folder: str
    names: list[str]
    sizes: list[str]
    seconds: float | None = None  # for each timing; None to prepare

    def cases(self) -> list[tuple[str, str]]:
        """Size by size, so that one frame at a time is in memory."""
        pictures = [(name, size) for size in self.sizes for name in self.names if name != SPECTRUM]
        return pictures + [(SPECTRUM, SPECTRUM_SIZE)] * (SPECTRUM in self.names)


def prepare(name: str, size: str, folder: Path) -> None:
    """Teach, and compile by one call."""
    if kind_of(name) != "stage" and not recipe_in(folder, name).exists():
        save_recipe(taught(name), recipe_in(folder, name))
    case_of(name, size, folder, with_peers=False)[0].ours()


def measure(name: str, size: str, folder: Path, seconds: float, cores: list[int]) -> Row:
    case, given = case_of(name, size, folder)
    answer = case.answer(case.ours())
    for peer in case.peers.values():
        peer()
    tracemalloc.start()
    case.ours()
    held_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    kind = kind_of(name)
    effort, brief = Effort(seconds, P99_SAMPLES, seconds * _PATIENCE[kind]), Effort(seconds * _PEERS_SHARE)
    ours, *peers = in_turns([(case.ours, effort), *((peer, brief) for peer in case.peers.values())])
    row = Row(
        name=name,
        kind=kind,
        size=size,
        input=given,
        answer=answer,
        one_core=ours,
        all_cores=side_by_side(case.ours, effort, cores) if len(cores) > 1 else None,
        peers=dict(zip(case.peers, peers, strict=True)),
        peer_on_all_cores=None,
        memory_mb=held_bytes / 2**20,
        heat=heat_of(read_thermal()),
    )
    if row.all_cores and row.fastest_peer and kind == "method":  # a stage's peer may hold 500 MB on each core
        row.peer_on_all_cores = side_by_side(case.peers[row.fastest_peer], brief, cores)
    return row


def main(order: Order) -> None:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(usable_cores()))
    if order.seconds is not None:
        use_one_core()
    for name, size in order.cases():
        if order.seconds is None:
            prepare(name, size, Path(order.folder))
            print("null", flush=True)
        else:
            row = measure(name, size, Path(order.folder), order.seconds, cores)
            print(msgspec.json.encode(row).decode(), flush=True)


if __name__ == "__main__":
    main(msgspec.json.decode(sys.argv[1], type=Order))
