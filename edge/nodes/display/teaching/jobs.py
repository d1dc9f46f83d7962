"""One job at a time, whose heavy part runs in a child process that yields to the station."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

import msgspec
from msgspec import structs

from edge.errors import EdgeError
from edge.nodes.display.teaching.orders import Order, Report
from edge.nodes.display.teaching.records import Job, JobKind

# It imports nothing until it has its order, by when its priority is set: threads keep the one that they start with.
_CHILD = (
    "import sys; order = sys.stdin.buffer.readline(); from edge.nodes.display.teaching.worker import main; main(order)"
)
_DOING = {"group": "grouped", "train": "trained", "trial": "tried"}


class Run:
    """What a plan works with, on the job's thread."""

    def __init__(self, job: Job, scratch: Path) -> None:
        self.job, self.scratch = job, scratch
        self._cancelled = Event()
        self._child: subprocess.Popen[bytes] | None = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise InterruptedError
        self.job.stage, self.job.done, self.job.total = stage, done, total

    def cancel(self) -> None:
        self._cancelled.set()
        if self._child:
            self._child.kill()

    def in_child(self, order: Order) -> Report:
        command = [sys.executable, "-P", "-c", _CHILD]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child:
            assert child.stdin
            assert child.stdout
            self._child = child
            try:
                self.progress("Starting", 0, 0)
                with suppress(BrokenPipeError, ProcessLookupError):  # its end is told below
                    yield_to_the_station(child.pid)
                    child.stdin.write(msgspec.json.encode(order) + b"\n")
                    child.stdin.flush()
                for line in filter(lambda line: line.endswith(b"\n"), child.stdout):
                    report = msgspec.json.decode(line, type=Report)
                    self.progress(*report.progress or ("Finishing", 0, 0))
                    if report.error:
                        raise EdgeError(report.error)
                    if report.finished:
                        return report
            finally:
                child.kill()
                with suppress(BrokenPipeError):  # an order that was never read
                    child.stdin.close()
        raise EdgeError("the work was ended from outside, perhaps for lack of memory; try again with fewer pictures")

    def carry_out(self, plan: Callable[["Run"], None]) -> None:
        error = None
        try:
            self.scratch.mkdir(parents=True, exist_ok=True)
            plan(self)
        except EdgeError as refusal:
            error = str(refusal)
        except OSError as fault:
            error = f"{fault.filename}: {fault.strerror}; check the disk, and try again"
        except Exception as fault:  # a job must end, or no other could start
            logging.getLogger(__name__).exception("the job failed")
            error = f"the work failed ({type(fault).__name__}: {fault})"
        shutil.rmtree(self.scratch, ignore_errors=True)
        if error and self._cancelled.is_set():
            self.job.state = "cancelled"
        else:
            self.job.error, self.job.state = error, "failed" if error else "done"


Plan = Callable[[Run], None]


class Jobs:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lock = scratch, Lock()
        self._last: tuple[Run, Thread] | None = None
        shutil.rmtree(scratch, ignore_errors=True)

    def start(self, kind: JobKind, product: str, plan: Plan) -> Job:
        with self._lock:
            if (last := self.latest()) and last.state == "running":
                raise EdgeError(f"{last.product} is being {_DOING[last.kind]}; wait for that, or cancel it")
            run = Run(Job(id=last.id + 1 if last else 1, kind=kind, product=product), self._scratch)
            started, thread = structs.replace(run.job), Thread(target=run.carry_out, args=(plan,), daemon=True)
            thread.start()
            self._last = (run, thread)
            return started

    def latest(self) -> Job | None:
        return structs.replace(self._last[0].job) if self._last else None

    def cancel(self) -> None:
        if last := self._last:
            last[0].cancel()
            last[1].join()


def yield_to_the_station(pid: int) -> None:
    os.setpriority(os.PRIO_PROCESS, pid, 19)
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(pid, cores[1:] or cores)
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")  # when memory runs out, it goes first
