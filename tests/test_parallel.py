import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

# A process of its own, as one with other threads does not fork.
START = """
import os, signal, time
from edge import parallel
parallel.usable_cores = lambda: 2
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def printed(program):
    return subprocess.check_output([sys.executable, "-c", START + program], text=True, timeout=120).split()


@pytest.mark.parametrize("count", [16, 1001])
def test_processes_give_every_result_in_order(count):
    assert printed(f"""
numbers, pids = zip(*parallel.in_processes(lambda number: (number, os.getpid()), range({count})))
print(numbers == tuple(range({count})), os.getpid() in pids[1:])
""") == ["True", "False"]


def test_a_killed_worker_is_an_error_and_no_gap():
    assert printed("""
try:
    list(parallel.in_processes(lambda number: number == 20 and os.kill(os.getpid(), signal.SIGKILL), range(40)))
except ChildProcessError:
    print("told")
""") == ["told"]


def test_workers_end_with_a_killed_parent():
    program = "for pid in parallel.in_processes(lambda _: os.getpid(), range(40)): print(pid, flush=True); "
    program += "pid == os.getpid() or time.sleep(600)"
    with subprocess.Popen([sys.executable, "-c", START + program], stdout=subprocess.PIPE) as parent:
        worker = int([parent.stdout.readline() for _ in range(2)][1])
        assert Path(f"/proc/{worker}").exists()
        os.kill(parent.pid, signal.SIGKILL)
        os.set_blocking(parent.stdout.fileno(), False)
        deadline_s = time.monotonic() + 60
        while parent.stdout.read() is None:  # until no process holds the pipe
            assert time.monotonic() < deadline_s
            time.sleep(0.05)
