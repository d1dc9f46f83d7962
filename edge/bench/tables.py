"""One result, or two side by side, as titled tables."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge.bench.belt import Belt, busiest
from edge.bench.results import P99_SAMPLES, Result, Row, Timing
from edge.errors import EdgeError
from edge.learn.summary import TextTable

LETTERS = "AB"
_BUSY_BELOW = 0.9
_FEW = f"* Under {P99_SAMPLES} samples, so the slowest stands for the 99th percentile; --seconds takes more."


class Block(NamedTuple):
    title: str
    table: TextTable
    notes: Sequence[str] = ()


def label(result: Result) -> str:
    machine = f"{result.machine.cpu} ({result.machine.architecture})"
    if throttle := result.throttle:
        return f"a throttled run of {machine}: one core at {throttle.quota:.0%}, {throttle.memory_mb} MB"
    return f"{machine}, {result.machine.cores} core{'s' * (result.machine.cores > 1)}"


def blocks_of_one(result: Result, belt: Belt) -> list[Block]:
    floors = {row.size: row.one_core.median_ms for row in result.rows if row.name == "floor"}

    def cells(row: Row) -> list[object]:
        one, many, peer = row.one_core, row.all_cores, row.fastest_peer
        peer_ms = row.peers[peer].median_ms if peer else 0
        return [
            *(row.name, row.size, figure(one.median_ms), _p99(one), one.samples),
            f"{one.median_ms / floors[row.size]:.1f}" if row.size in floors else "",
            *((peer, figure(peer_ms), f"{peer_ms / one.median_ms:.1f}x") if peer else [""] * 3),
            *((_p99(many), many.samples, f"{many.per_second / one.per_second:.1f}x") if many else [""] * 3),
            f"{row.memory_mb:.1f}",
            row.answer.checksum[:6],
        ]

    header = ["", "size", "ms", "p99", "n", "floors", "fastest peer", "its ms", "lead"]
    header += ["all cores: p99", "n", "gain", "MB", "answer"]
    blocks = [
        Block(title, TextTable(header, rows), _notes(rows))
        for kind, title in (("stage", "Stages"), ("method", "The papers' methods"), ("task", "Tasks"))
        if (rows := [cells(row) for row in result.rows if row.kind == kind])
    ]
    return [_machines([result]), *blocks, _starts([result]), *_belts([result], belt)]


def blocks_of_two(results: Sequence[Result], belt: Belt) -> list[Block]:
    rows = [
        [
            *(a.name, a.size, figure(a.one_core.median_ms), figure(b.one_core.median_ms)),
            f"{b.one_core.median_ms / a.one_core.median_ms:.1f}x",
            *(_p99(a.one_core), _p99(b.one_core), *(figure(busiest(row).per_second) for row in (a, b))),
            difference(a, b) or "same",
        ]
        for a, b in in_common(results)
    ]
    header = ["", "size", "A, ms", "B, ms", "B / A", "A, p99", "B, p99", "A, a second", "B, a second", "answers"]
    notes = ["Times are for one core, and rates for all cores.", *_notes(rows)]
    if alone := sum(len(result.rows) for result in results) - 2 * len(rows):
        notes.append(f"{alone} rows are in one result only, and are left out.")
    times = Block("Computational time on the two platforms", TextTable(header, rows), notes)
    return [_machines(results), times, _starts(results), *_belts(results, belt)]


def in_common(results: Sequence[Result]) -> list[tuple[Row, ...]]:
    tables = [{(row.name, row.size): row for row in result.rows} for result in results]
    if not (keys := [key for key in tables[0] if key in tables[-1]]):
        raise EdgeError("the two results have no case in common; run `edge bench` with the same options on both")
    return [tuple(table[key] for table in tables) for key in keys]


def difference(a: Row, b: Row) -> str | None:
    return "INPUTS DIFFER" if a.input != b.input else None if a.answer.agrees_with(b.answer) else "ANSWERS DIFFER"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def markdown(table: TextTable, written: Callable[[str], str] = str) -> str:
    """A cell stays one cell, and holds no HTML."""
    lines = (table.header, ["---"] * len(table.header), *table.rows)
    cells = ([re.sub(r"([|<])", r"\\\1", written(str(cell))) for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _p99(timing: Timing) -> str:
    return figure(timing.p99_ms) + "*" * (timing.samples < P99_SAMPLES)


def _notes(rows: Sequence[Sequence[object]]) -> list[str]:
    return [_FEW] * any(str(cell).endswith("*") for row in rows for cell in row)


def _titled(results: Sequence[Result], *titles: str) -> list[str]:
    if len(results) == 1:
        return list(titles)
    return [f"{letter}, {title}".rstrip(", ") for letter in LETTERS for title in titles]


def _machines(results: Sequence[Result]) -> Block:
    columns, notes = [], []
    for letter, result in zip(LETTERS, results, strict=False):
        heats = [result.heat_before, *(row.heat for row in result.rows)]
        degrees = [heat.temperature_c for heat in heats if heat.temperature_c is not None]
        told = [heat.throttling for heat in heats if heat.throttling is not None]
        causes = ", ".join(sorted({cause for each in told for cause in each}))
        timings = [row.one_core for row in result.rows]
        share = sum(each.cpu_ms * each.samples for each in timings) / sum(t.mean_ms * t.samples for t in timings)
        versions = result.machine.versions
        columns.append(
            {
                "machine": label(result),
                "memory": f"{result.machine.memory_mb:.0f} MB",
                "software": ", ".join(f"{name} {versions.get(name)}" for name in ("python", "numba", "opencv")),
                "temperature": f"{degrees[0]:.0f} C before, {max(degrees):.0f} C at most" if degrees else "not told",
                "slowed by firmware": causes or ("no" if told else "not told"),
                "share of a core while timed": f"{share:.0%}",
                "teaching and compiling": f"{result.preparing_s:.0f} s ({result.preparing_cpu_s:.0f} s of CPU)",
                "the whole run": f"{result.total_s:.0f} s ({result.total_cpu_s:.0f} s of CPU)",
            }
        )
        run = letter if len(results) > 1 else "This run"
        cautions = {
            "is no embedded board: it has the caches, memory and vector units of its host": result.throttle,
            "was quick, with too few samples to quote": result.quick,
            "shared its core with other work, so its times are too long": (
                share < _BUSY_BELOW * (result.throttle.quota if result.throttle else 1)
            ),
            "was slowed by the firmware; `edge doctor` has the cure": causes,
        }
        notes += [f"{run} {caution}." for caution, applies in cautions.items() if applies]
    rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
    return Block("Measured on", TextTable(["", *_titled(results, "")], rows), notes)


def _starts(results: Sequence[Result]) -> Block:
    tables = [{start.name: start for start in result.starts} for result in results]
    rows = []
    for name in (name for name in tables[0] if name in tables[-1]):
        cells = [name]
        for start in (table[name] for table in tables):
            cells += [figure(start.timing.median_ms), f"{start.peak_mb:.0f}" if start.peak_mb else ""]
        rows.append(cells)
    return Block("From start to exit, the median of 3", TextTable(["", *_titled(results, "ms", "peak MB")], rows))


def _belts(results: Sequence[Result], belt: Belt) -> list[Block]:
    def speed(row: Row) -> str:
        return figure(belt.metres_per_second(row)) + "*" * (busiest(row).samples < P99_SAMPLES)

    rows = [
        [each[0].name, each[0].size, *map(speed, each)]
        for each in in_common(results)
        if each[0].size.endswith("MP") and (each[0].kind == "task" or each[0].name in ("raw-glcm", "shape-glcm"))
    ]
    table = TextTable(["", "size", *_titled(results, "m/s")], rows)
    return [Block("The fastest belt", table, [str(belt), *_notes(rows)])] if rows else []
