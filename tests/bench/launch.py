"""How fast Tercet launches trivial jobs, beside a tuned Slurm and xargs.

The systems take turns at each measurement, so that a machine whose speed drifts treats them alike.
Exits with 1 if a target is missed or a job does not run exactly once.
"""

import argparse
import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import harness
import machine
import trials
from commands import run, time_limit
from report import SYSTEMS, Figure, table
from schedulers import Scheduler, Slurm, Tercet

# A few seconds' work for each: enough that Slurm's wait for its first tick counts for little.
JOBS = {"Tercet": 3000, "Slurm": 150, "xargs": 3000}
QUICK_JOBS = {**JOBS, "Tercet": 500, "xargs": 500}
SHARE_OF_XARGS = 0.5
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

        self.array = Figure("Array, jobs/s", ">=", 20)
        self.queue = Figure("Separate jobs, jobs/s", ">=", 10)
        self.start = Figure("Submission to start, ms", "<=", 1 / 20)
        self.submit = Figure("Submitting a held job, ms", "<=", 1)
        self.fresh = Figure("Idle agent, fresh, MiB", "<", 20, relative_to_slurm=False)
        self.used = Figure("Idle agent, after all, MiB", "<", 20, relative_to_slurm=False)
        self.figures = self.array, self.queue, self.start, self.submit, self.fresh, self.used

    def measure(self) -> None:
        with ExitStack() as running:
            for scheduler in self.schedulers.values():
                running.enter_context(scheduler.running())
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
            print(
                f"Of xargs's rate: {array_share:.0%} for an array, whose target is "
                f"{SHARE_OF_XARGS:.0%}, and {queue_share:.0%} for separate jobs"
            )
        sizes = ", ".join(f"{system} {jobs}" for system, jobs in self.jobs.items())
        print(f"Rounds: {self.repeats}. Jobs a trial: {sizes}. Each ran exactly once.")
        versions = [scheduler.version() for scheduler in self.schedulers.values()]
        print("Versions:", ", ".join([*versions, run("xargs", "--version").splitlines()[0]]))
        print("Machine:", machine.describe(Path.cwd()))


def tick_phases(count: int) -> list[float]:
    """Random moments of a second, evenly spaced so that few samples cover Slurm's tick fairly."""
    offset = random.random()
    return [(step + offset) / count for step in random.sample(range(count), count)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench launch", description=__doc__)
    parser.add_argument("--repeats", type=harness.count, metavar="N", help="rounds (default: 3)")
    parser.add_argument("--quick", action="store_true", help="one round, with fewer jobs")
    parser.add_argument(
        "--only", nargs="+", choices=[system.lower() for system in SYSTEMS], help="skip the others"
    )
    harness.add_dir_option(parser)
    arguments = parser.parse_args()
    if arguments.repeats is None:
        arguments.repeats = 1 if arguments.quick else 3
    return arguments


def main() -> int:
    arguments = parse_arguments()
    systems = [s for s in SYSTEMS if not arguments.only or s.lower() in arguments.only]

    def measure() -> bool:
        benchmark = LaunchBenchmark(systems, arguments.repeats, arguments.quick)
        benchmark.measure()
        benchmark.print_report()
        keeps_up = (benchmark.array.ratio_to("xargs") or 1) >= SHARE_OF_XARGS
        return keeps_up and all(figure.holds() is not False for figure in benchmark.figures)

    return harness.conduct(measure, arguments.dir)


if __name__ == "__main__":
    sys.exit(main())
