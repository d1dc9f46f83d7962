import os
import sys
import threading

import pytest

from edge.bench.children import lines_of
from edge.bench.machine import heat_of, processor
from edge.bench.results import Answer, Heat, Throttle
from edge.bench.timing import Effort, percentile_99, side_by_side
from edge.doctor.thermal import read_thermal
from edge.errors import EdgeError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the embedded profile needs Linux")


@pytest.mark.parametrize(("count", "rank"), [(1, 1), (99, 99), (100, 99), (101, 100), (1000, 990)])
def test_the_99th_percentile_is_by_nearest_rank(count, rank):
    assert percentile_99(range(count, 0, -1)) == rank


@on_linux
def test_side_by_side_counts_the_calls_of_every_thread():
    callers, core = [], min(os.sched_getaffinity(0))
    timing = side_by_side(lambda: callers.append(threading.get_ident()), Effort(0, 100, 60), [core, core])
    assert (timing.samples, timing.threads, len(callers), len(set(callers))) == (100, 2, 100, 2)


def test_answers_agree_over_last_digits_and_nothing_more():
    answer = Answer("a", [0.49999999, 1000])
    assert answer.agrees_with(Answer("a", [0.50000001, 1000.001]))
    for other in (Answer("b", answer.numbers), Answer("a", [0.53, 1000]), Answer("a", [0.5])):
        assert not answer.agrees_with(other)


def test_a_pi_tells_its_name_heat_and_throttling(tmp_path):
    (cpuinfo := tmp_path / "cpuinfo").write_text("model name\t: ARMv7\nModel\t\t: Raspberry Pi 4 Model B\n")
    (zone := tmp_path / "class/thermal/thermal_zone0").mkdir(parents=True)
    (zone / "temp").write_text("81500\n")
    assert processor(cpuinfo) == "Raspberry Pi 4 Model B"
    assert heat_of(read_thermal(tmp_path, lambda: "throttled=0x70005")) == Heat(81.5, ["low voltage", "throttled"])


@on_linux
def test_a_throttled_child_has_one_core_and_is_stopped_and_continued():
    script = (
        "import os, signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT]);"
        "print(all(signal.sigtimedwait([signal.SIGCONT], 30) for _ in range(3)), len(os.sched_getaffinity(0)))"
    )
    assert list(lines_of(["-c", script], Throttle(0.5))) == [b"True 1\n"]


@on_linux
def test_a_throttled_child_cannot_pass_its_memory():
    script = (
        "import resource, time\n"
        "while resource.getrlimit(resource.RLIMIT_DATA)[0] != 2**30 and time.process_time() < 5: pass\n"
        "bytes(1100 << 20)"
    )
    with pytest.raises(EdgeError, match="MemoryError"):
        list(lines_of(["-c", script], Throttle(1)))


def test_a_child_ends_when_nobody_reads_on():
    lines = lines_of(["-c", "import os, time; print(os.getpid(), flush=True); time.sleep(60)"])
    pid = int(next(lines))
    lines.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
