"""The result file: JSON with a format version."""

import json
import math
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from edge.errors import EdgeError
from edge.files import printable, write_atomically

FORMAT = 1
MAX_BYTES = 2**21  # a full run writes under a tenth of it
P99_SAMPLES = 100  # with fewer, the 99th percentile is just the slowest
_TOLERANCE = 0.01

Text = Annotated[str, Meta(max_length=300)]
Positive = Annotated[float, Meta(ge=1e-9, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=1, le=10**9)]


class Timing(Struct):
    """Of one call, while `threads` threads make such calls."""

    median_ms: Positive
    p99_ms: Positive
    mean_ms: Positive
    cpu_ms: Amount  # the mean, without the time in which the thread did not run
    samples: Count
    threads: Count

    @property
    def per_second(self) -> float:
        return 1000 * self.threads / self.mean_ms


class Answer(Struct):
    """Floats stay out of the checksum: however they were rounded, some would lie at a step."""

    checksum: Text  # of what must be the same to the byte
    numbers: list[float]  # what may differ by 1%, or by 0.01
    text: Text = ""

    def agrees_with(self, other: "Answer") -> bool:
        return (self.checksum, len(self.numbers)) == (other.checksum, len(other.numbers)) and all(
            math.isclose(one, two, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
            for one, two in zip(self.numbers, other.numbers, strict=True)
        )


class Heat(Struct):
    """None is what the machine does not tell."""

    temperature_c: float | None
    throttling: list[Text] | None


class Row(Struct, kw_only=True):
    name: Text
    kind: Literal["stage", "method", "task"]
    size: Text
    input: Text  # its checksum
    answer: Answer
    one_core: Timing
    all_cores: Timing | None  # None with one core
    peers: dict[Text, Timing]
    peer_on_all_cores: Timing | None  # of the fastest
    memory_mb: Amount  # the most that one call holds in arrays
    heat: Heat  # just after

    @property
    def fastest_peer(self) -> str | None:
        return min(self.peers, key=lambda name: self.peers[name].median_ms, default=None)


class Start(Struct):
    """A new process, from its start to its exit."""

    name: Text
    timing: Timing
    peak_mb: Amount | None  # resident


class Machine(Struct, kw_only=True):
    cpu: Text
    architecture: Text
    cores: Count
    memory_mb: Amount
    system: Text
    versions: dict[Text, Text]
    load: Amount  # just before the run


class Throttle(Struct):
    """The embedded profile: one core for a share of the time, and a cap on memory."""

    quota: Annotated[float, Meta(gt=0, le=1)]
    memory_mb: Count = 1024


class Result(Struct, kw_only=True):
    format: int = FORMAT
    time: Text  # UTC
    machine: Machine
    throttle: Throttle | None
    quick: bool
    preparing_s: Amount  # teaching, and compiling what was not compiled yet
    preparing_cpu_s: Amount
    total_s: Amount
    total_cpu_s: Amount
    heat_before: Heat
    rows: Annotated[list[Row], Meta(min_length=1)]
    starts: list[Start]


class _Version(Struct):
    format: int


def save_result(result: Result, path: str | Path) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n")


def read_result(path: str | Path) -> Result:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise EdgeError(f"is over {MAX_BYTES >> 20} MB, which no result is")
        # json takes the byte order marks and the UTF-16 that Notepad and PowerShell write.
        record = json.loads(content, parse_constant=str)
        if (version := msgspec.convert(record, _Version).format) != FORMAT:
            raise EdgeError(f"has format {version}, and this edge reads format {FORMAT}")
        return msgspec.json.decode(json.dumps(record), type=Result)
    except EdgeError as error:
        cause = str(error)
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = f"is no result, or is damaged ({error})"
    raise EdgeError(f"{printable(path)}: {cause}; give a file that this version's `edge bench -o FILE` wrote")
