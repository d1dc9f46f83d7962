"""Child processes, plain or under the embedded profile. It needs no root and no cgroup."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from threading import Event, Thread

from edge.bench.results import Throttle
from edge.bench.timing import THREAD_SETTINGS
from edge.errors import EdgeError, WrongCallError

# Far shorter than a cgroup's 100 ms, within which most calls would run at full speed.
PERIOD_S = 0.002


def require_throttling() -> None:
    if not hasattr(resource, "prlimit"):
        raise WrongCallError("--embedded needs Linux, to pin a core and cap memory; leave it out here")


def lines_of(arguments: Sequence[str], throttle: Throttle | None = None) -> Iterator[bytes]:
    """What `python ARGUMENTS` prints. The child does not outlive the iterator."""
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [sys.executable, "-P", *arguments],  # -P: a folder named edge in the working folder is not imported
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | dict.fromkeys(THREAD_SETTINGS, "1"),
            # Should we be killed while a throttled child is stopped, the kernel hangs up on its orphaned group.
            process_group=0 if throttle else None,
        ) as child,
    ):
        assert child.stdout
        done = Event()
        pacer = Thread(target=_pace, args=(child.pid, throttle, done), daemon=True)
        try:
            if throttle:
                os.sched_setaffinity(child.pid, {max(os.sched_getaffinity(0))})
                resource.prlimit(child.pid, resource.RLIMIT_DATA, (throttle.memory_mb << 20,) * 2)
                pacer.start()
            yield from child.stdout
        except BaseException:
            child.kill()
            raise
        finally:
            done.set()
            if pacer.is_alive():
                pacer.join()
        if status := child.wait():
            errors.seek(0)
            cause = (errors.read().decode(errors="replace").strip().splitlines() or [f"exit status {status}"])[-1]
            raise EdgeError(f"the benchmark stopped ({cause}); free some memory, or leave cases out with --only")


def _pace(pid: int, throttle: Throttle, done: Event) -> None:
    """Stop and continue a process, so that its CPU time grows by the quota of the time that passes."""
    cpu_clock = ~pid << 3 | 2  # Linux's clock_getcpuclockid, which Python lacks
    with suppress(OSError):  # it has ended
        due_s, used_s = time.perf_counter(), time.clock_gettime(cpu_clock)
        while throttle.quota < 1 and not done.wait(PERIOD_S * throttle.quota):
            os.kill(pid, signal.SIGSTOP)
            try:
                before_s, used_s, now_s = used_s, time.clock_gettime(cpu_clock), time.perf_counter()
                due_s = max(due_s + (used_s - before_s) / throttle.quota, now_s - PERIOD_S)  # idle time is not saved up
                done.wait(due_s - now_s)
            finally:
                os.kill(pid, signal.SIGCONT)
