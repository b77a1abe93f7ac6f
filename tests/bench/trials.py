"""Single measurements of launching, made in the same way for every scheduler.

While jobs run, only the file that they append to is watched. The scheduler is asked when the last
job has written, and the clock stops when it agrees that all have ended. So asking slows nobody,
and a scheduler gains nothing by putting its bookkeeping off.
"""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from commands import BenchError, Word, run
from schedulers import Scheduler

MARK, STAMP, BLOCK, LINGER = (
    Path(__file__).resolve().parent / "jobs" / f"{name}.sh"
    for name in ("mark", "stamp", "block", "linger")
)


class Log:
    """A new file in the current folder, to which each job appends one line."""

    def __init__(self) -> None:
        descriptor, name = tempfile.mkstemp(suffix=".log", dir=".")
        os.close(descriptor)
        self.path = Path(name).resolve()

    def await_lines(self, count: int, pause: float = 0.005) -> None:
        with self.path.open("rb", buffering=0) as file:
            while (count := count - file.read().count(b"\n")) > 0:
                time.sleep(pause)

    def verify_marks(self, jobs: int) -> None:
        """Insist on one mark from each of the jobs 0 to jobs - 1, and on no other."""
        marks = Counter(self.path.read_text().splitlines())
        expected = Counter(map(str, range(jobs)))
        if marks != expected:
            raise BenchError(
                f"of {jobs} jobs, {(expected - marks).total()} never ran, and there were "
                f"{(marks - expected).total()} runs too many. Their marks are in {self.path}."
            )

    def only_stamp(self) -> float:
        stamps = self.path.read_text().splitlines()
        if len(stamps) != 1:
            raise BenchError(f"a job ran {len(stamps)} times. Its stamps are in {self.path}.")
        return float(stamps[0])


def array_rate(scheduler: Scheduler, jobs: int) -> float:
    """Jobs a second, from just before an array is submitted until its last task has ended."""
    log = Log()
    began = time.time()
    array = scheduler.submit("-a", f"0-{jobs - 1}", MARK, log.path)
    return _finish(scheduler, [array], log, jobs, began)


def queue_rate(scheduler: Scheduler, jobs: int, cores: int) -> float:
    """Jobs a second, for separate jobs queued behind one that holds all cores, from its end."""
    log = Log()
    commands = [(MARK, log.path, str(index)) for index in range(jobs)]
    ids, began = release_together(scheduler, commands, cores, log)
    return _finish(scheduler, ids, log, jobs, began)


def release_together(
    scheduler: Scheduler, jobs: Sequence[Sequence[Word]], cores: int, log: Log
) -> tuple[list[str], float]:
    """Queue jobs that write to `log` behind one that holds all cores. Return ids and its end."""
    blocker_log = Log()
    fifo = blocker_log.path.with_suffix(".fifo")
    os.mkfifo(fifo)
    blocker = scheduler.submit("-c", str(cores), BLOCK, blocker_log.path, fifo)
    with fifo.open("w") as release:  # Opening returns once the blocker runs.
        ids = [scheduler.submit(*job) for job in jobs]
        log.verify_marks(0)
        release.write("\n")
    blocker_log.await_lines(1)
    return [blocker, *ids], blocker_log.only_stamp()


def _finish(scheduler: Scheduler, ids: list[str], log: Log, jobs: int, began: float) -> float:
    log.await_lines(jobs)
    scheduler.wait(ids)
    seconds = time.time() - began
    log.verify_marks(jobs)
    return jobs / seconds


def start_delay_ms(scheduler: Scheduler) -> float:
    """From just before the submit command is spawned to the job's own reading of the clock."""
    log = Log()
    began = time.time()
    job = scheduler.submit(STAMP, log.path)
    log.await_lines(1)
    scheduler.wait([job])
    return (log.only_stamp() - began) * 1000


def submit_times_ms(scheduler: Scheduler, jobs: int) -> list[float]:
    """Wall time of each submit command. The jobs are held, so no launch competes with it."""
    log = Log()
    ids, times = [], []
    for index in range(jobs):
        began = time.perf_counter()
        ids.append(scheduler.submit("-H", MARK, log.path, str(index)))
        times.append((time.perf_counter() - began) * 1000)
    scheduler.cancel(ids)
    log.verify_marks(0)
    return times


def xargs_rate(jobs: int, cores: int) -> float:
    """Jobs a second with no scheduler at all: what this machine can fork."""
    log = Log()
    indices = "\n".join(map(str, range(jobs)))
    began = time.time()
    run("/usr/bin/xargs", f"-P{cores}", "-n1", MARK, log.path, stdin=indices)
    seconds = time.time() - began
    log.verify_marks(jobs)
    return jobs / seconds


def xargs_start_delay_ms() -> float:
    log = Log()
    began = time.time()
    run("/usr/bin/xargs", STAMP, log.path, stdin="")
    return (log.only_stamp() - began) * 1000
