"""The archive at 5 million verdicts: writing, bytes on and to the disk, and every kind of view.

    python benchmarks/archive.py FOLDER [--verdicts N] [--hours H]

FOLDER is filled once, with three days of three stations, and used again by later calls. `--hours 0.278` packs them as
densely as a replay at 5,000 a second.
"""

import argparse
import itertools
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from timing import machine, print_table

from edge.archive import Archive, Filter
from edge.commands import Photo
from edge.messages import BusVerdict, Defect, Place

START = datetime(2026, 3, 2, 6, tzinfo=UTC)
LABELS = {"good": 900, "broken": 40, "spotted": 25, "immature": 15, "skin": 10, "husk": 5, "weed": 4, "stone": 0.02}


def verdicts(count: int, per_s: float) -> Iterator[BusVerdict]:
    """Two lines of seeds and one of boards. The second line's clock is an hour behind for the middle third."""
    draw, seqs = random.Random(0), dict.fromkeys(("seeds-1", "seeds-2", "boards"), 0)
    names, weights = list(LABELS), list(itertools.accumulate(LABELS.values()))
    for number in range(count):
        station = "boards" if number % 50 == 0 else f"seeds-{1 + number % 2}"
        label = draw.choices(names, cum_weights=weights)[0]
        outcome = "unsure" if draw.random() < 0.01 else "pass" if label == "good" else "reject"
        at_s = number / per_s - (3600 if station == "seeds-2" and number * 3 // count == 1 else 0)
        box = (draw.getrandbits(12), draw.getrandbits(11), 90 + draw.getrandbits(5), 90 + draw.getrandbits(5))
        defects = []
        if station == "boards" and outcome == "reject":
            outline = [(draw.getrandbits(12), draw.getrandbits(11)) for _ in range(16)]
            defects = [Defect(label=label, confidence=draw.random(), box=box, outline=outline)] * draw.randint(1, 3)
        yield BusVerdict(
            source="imx708",
            outcome=outcome,
            reason=None if outcome == "pass" else f"looks like {label} ({draw.random():.0%})",
            label=label,
            confidence=draw.random(),
            score=draw.random(),
            box=box,
            defects=defects,
            station=station,
            run="5f0c2a9e71d34b68",
            seq=seqs[station],
            part=seqs[station],
            recipe=f"9be1f04c77a{number * 4 // count}",
            time=START + timedelta(seconds=at_s),
            latency_ms=40 + 20 * draw.random(),
            origin="live",
            place=Place(at_s, draw.random(), draw.random(), (draw.random(), draw.random())),
        )
        seqs[station] += 1


def written_bytes() -> int:
    """What this process has had the kernel send to the disk."""
    return int(dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())["write_bytes"])


def fill(archive: Archive, count: int, hours: float) -> list[tuple[str, str]]:
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    for number, verdict in enumerate(verdicts(count, count / (hours * 3600))):
        while not archive.has_room:
            time.sleep(0.01)
        archive.add(verdict.station, verdict)
        if number % 501 == 0 or (verdict.outcome != "pass" and number % 5 == 0):
            archive.add_photos(verdict.station, verdict, [Photo(data=b"small", box=verdict.box)])
    archive.flush()
    taken_s, cpu_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    for entry in range(1, count, 2500):
        archive.correct(entry, "good")
    return [
        ("verdicts a second, making them included", f"{count / taken_s:,.0f} ({count / cpu_s:,.0f} a CPU second)"),
        ("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"),
    ]


def wear(beside: Path, per_s: int) -> tuple[str, str]:
    """At the pace of a line, with its commit every 5 s."""
    count = 600 * 5 * per_s
    with tempfile.TemporaryDirectory(dir=beside) as folder, Archive(folder, commit_s=1e6) as archive:
        before = written_bytes()
        for number, verdict in enumerate(verdicts(count, per_s), 1):
            archive.add(verdict.station, verdict)
            if number % (5 * per_s) == 0:
                archive.flush()
        each = (written_bytes() - before) / count
    return f"written at {per_s} a second", f"{each:,.0f} bytes a verdict, {each * per_s * 86_400 / 1e9:.2f} GB a day"


def views(archive: Archive, count: int, hours: float) -> dict[str, Callable[[], object]]:
    def between(since_h: float, until_h: float, **more: object) -> Filter:
        hour = timedelta(hours=hours / 72)
        return Filter(since=START + since_h * hour, until=START + until_h * hour, **more)

    filters = {
        "everything": Filter(),
        "three days, odd ends": between(0.1234, 71.4321),
        "a shift of one station": between(20.0123, 28.0123, station="seeds-2"),
        "four hours": between(30.0123, 33.9),
        "a quarter of an hour": between(40.0123, 40.26),
        "rare label, outcome, time": between(3.21, 60.7, label="stone", outcome="reject"),
        "nearly no match": between(3.21, 60.7, station="boards", label="weed", outcome="unsure"),
        "with photo": between(0.1234, 71.4321, with_photo=True),
        "rare label with photo": Filter(label="stone", with_photo=True),
        "corrected": Filter(corrected=True),
    }
    calls: dict[str, Callable[[], object]] = {}
    for name, wanted in filters.items():
        calls[f"page: {name}"] = lambda wanted=wanted: archive.entries(wanted, None, 100)
        calls[f"summary: {name}"] = lambda wanted=wanted: archive.summary(wanted, 60)
    return calls | {
        "page: 98% of the way down": lambda: archive.entries(Filter(), count // 50, 100),
        "find an old verdict": lambda: archive.find("seeds-1", "5f0c2a9e71d34b68", 1000),
        "5,000 scores": lambda: archive.scores("boards", ["9be1f04c77a0"], 5000),
        "labels, stations and gaps": lambda: (archive.labels(), archive.stations(), archive.gaps()),
        "10,000 lines of CSV": lambda: sum(1 for _ in itertools.islice(archive.csv_rows(), 10_000)),
    }


def best_ms(call: Callable[[], object]) -> tuple[str, str]:
    taken = []
    for _ in range(3):
        start_s, start_cpu_s = time.perf_counter(), time.process_time()
        call()
        taken.append((time.perf_counter() - start_s, time.process_time() - start_cpu_s))
    wall_s, cpu_s = map(min, zip(*taken, strict=True))
    return f"{1000 * wall_s:.0f}", f"{1000 * cpu_s:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verdicts", type=int, default=5_000_000)
    parser.add_argument("--hours", type=float, default=72)
    options = parser.parse_args()
    with Archive(options.folder) as archive:
        figures = [] if archive.stations() else fill(archive, options.verdicts, options.hours)
        count = archive.summary().total
        print(f"{count:,} verdicts, {archive.summary(Filter(with_photo=True)).total:,} with a photo; {machine()}")
        calls = views(archive, count, options.hours)
        print_table(["view", "ms", "CPU ms"], [(name, *best_ms(call)) for name, call in calls.items()])
    figures.append(("database", f"{(options.folder / 'verdicts.sqlite').stat().st_size / count:.0f} bytes a verdict"))
    print_table(["writing", "measured"], [*figures, wear(options.folder.parent, 1), wear(options.folder.parent, 20)])


if __name__ == "__main__":
    main()
