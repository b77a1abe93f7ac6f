"""How fast Tercet launches trivial jobs, beside a tuned Slurm and xargs.

The systems take turns at each measurement, so that a machine whose speed drifts treats them alike.
Exits with 1 if a target is missed or a job does not run exactly once.
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import machine
import trials
from commands import BenchError, run, time_limit
from report import SYSTEMS, Figure, table
from schedulers import Scheduler, Slurm, Tercet

# A few seconds' work for each: enough that Slurm's wait for its first tick counts for little.
JOBS = {"Tercet": 2000, "Slurm": 150, "xargs": 3000}
QUICK_JOBS = {**JOBS, "Tercet": 500, "xargs": 500}
STARTS_A_REPEAT = 5
SUBMITS_A_REPEAT = 50
TRIAL_LIMIT_SECONDS = 120


class LaunchBenchmark:
    def __init__(self, systems: list[str], repeats: int, quick: bool) -> None:
        self.repeats = repeats
        self.jobs = {system: (QUICK_JOBS if quick else JOBS)[system] for system in systems}
        self.cores = machine.physical_cores()
        self.tercet = Tercet(Path.cwd() / "tercet")
        both = self.tercet, Slurm(Path.cwd() / "slurm", self.cores)
        self.schedulers: dict[str, Scheduler] = {s.name: s for s in both if s.name in systems}

        self.array = Figure("Array, jobs/s", ">=", 10)
        self.queue = Figure("Separate jobs, jobs/s", ">=", 10)
        self.start = Figure("Submission to start, ms", "<=", 1 / 20)
        self.submit = Figure("Submitting a held job, ms", "<=", 1.5)
        self.fresh = Figure("Idle agent, fresh, MiB", "<", 20, relative_to_slurm=False)
        self.used = Figure("Idle agent, after all, MiB", "<", 20, relative_to_slurm=False)
        self.figures = self.array, self.queue, self.start, self.submit, self.fresh, self.used

    def measure(self) -> None:
        with ExitStack() as running:
            for scheduler in self.schedulers.values():
                running.callback(scheduler.stop)
                with time_limit(TRIAL_LIMIT_SECONDS, f"starting {scheduler.name}"):
                    scheduler.start()
            self._weigh_agent(self.fresh)
            for repeat in range(1, self.repeats + 1):
                print(f"Round {repeat} of {self.repeats}", file=sys.stderr)
                self._take_turns()
            self._weigh_agent(self.used)

    def _take_turns(self) -> None:
        for trial in self._run_array, self._drain_queue, self._start_jobs, self._submit_jobs:
            for system in random.sample(list(self.jobs), len(self.jobs)):
                with time_limit(TRIAL_LIMIT_SECONDS, f"a trial of {system}"):
                    trial(system, self.schedulers.get(system))

    def _run_array(self, system: str, scheduler: Scheduler | None) -> None:
        jobs = self.jobs[system]
        if scheduler:
            self.array.add(system, trials.array_rate(scheduler, jobs))
        else:
            self.array.add(system, trials.xargs_rate(jobs, self.cores))

    def _drain_queue(self, system: str, scheduler: Scheduler | None) -> None:
        jobs = self.jobs[system]
        if scheduler:
            self.queue.add(system, trials.queue_rate(scheduler, jobs, self.cores))
        else:
            self.queue.add(system, trials.xargs_rate(jobs, self.cores))

    def _start_jobs(self, system: str, scheduler: Scheduler | None) -> None:
        for phase in tick_phases(STARTS_A_REPEAT):
            time.sleep((phase - time.time()) % 1)
            delay = trials.start_delay_ms(scheduler) if scheduler else trials.xargs_start_delay_ms()
            self.start.add(system, delay)

    def _submit_jobs(self, system: str, scheduler: Scheduler | None) -> None:
        if scheduler:
            self.submit.add(system, *trials.submit_times_ms(scheduler, SUBMITS_A_REPEAT))

    def _weigh_agent(self, figure: Figure) -> None:
        if "Tercet" in self.schedulers:
            figure.add("Tercet", machine.resident_mib(self.tercet.agent_pid()))

    def print_report(self) -> None:
        print(f"\n{table(self.figures)}\n")
        array_share, queue_share = self.array.ratio_to("xargs"), self.queue.ratio_to("xargs")
        if array_share and queue_share:
            print(f"Of xargs's rate: {array_share:.0%} (array), {queue_share:.0%} (separate jobs)")
        sizes = ", ".join(f"{system} {jobs}" for system, jobs in self.jobs.items())
        print(f"Rounds: {self.repeats}. Jobs a trial: {sizes}. Each ran exactly once.")
        versions = [scheduler.version() for scheduler in self.schedulers.values()]
        print("Versions:", ", ".join([*versions, run("xargs", "--version").splitlines()[0]]))
        print("Machine:", machine.describe(Path.cwd()))


def tick_phases(count: int) -> list[float]:
    """Random moments of a second, evenly spaced so that few samples cover Slurm's tick fairly."""
    offset = random.random()
    return [(step + offset) / count for step in random.sample(range(count), count)]


@contextmanager
def scratch_folder(parent: Path) -> Iterator[None]:
    """Work in a new folder, which is kept only if its logs may explain an error."""
    if machine.file_system(parent) in ("tmpfs", "ramfs"):
        raise BenchError(f"{parent} is in memory, where durability is free. Give --dir a disk.")
    folder = Path(tempfile.mkdtemp(prefix="tercet-bench.", dir=parent.resolve()))
    folder.chmod(0o755)  # munged insists.
    os.chdir(folder)
    try:
        yield
    except BenchError as error:
        raise BenchError(f"{error}\nThe daemons' logs are kept in {folder}.") from None
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench launch", description=__doc__)
    parser.add_argument("--repeats", type=int, metavar="N", help="rounds (default: 3)")
    parser.add_argument("--quick", action="store_true", help="one round, with fewer jobs")
    parser.add_argument(
        "--only", nargs="+", choices=[system.lower() for system in SYSTEMS], help="skip the others"
    )
    parser.add_argument(
        "--dir", type=Path, default="/var/tmp", help="where state is kept (default: %(default)s)"
    )
    arguments = parser.parse_args()
    if arguments.repeats is None:
        arguments.repeats = 1 if arguments.quick else 3
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not arguments.dir.is_dir():
        parser.error(f"--dir must be a folder, and {arguments.dir} is not")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    systems = [s for s in SYSTEMS if not arguments.only or s.lower() in arguments.only]
    for ending in signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, signal.default_int_handler)  # Stop the daemons, as after Ctrl-C.
    try:
        with scratch_folder(arguments.dir):
            benchmark = LaunchBenchmark(systems, arguments.repeats, arguments.quick)
            benchmark.measure()
            benchmark.print_report()
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 1 if any(figure.holds() is False for figure in benchmark.figures) else 0


if __name__ == "__main__":
    sys.exit(main())
