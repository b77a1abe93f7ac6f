"""50,000 separate jobs pending, beside Slurm with the same."""

import re
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import machine
import pairs
from commands import ENVIRONMENT, ROOT, BenchError, Word, run
from findings import Finding, Section, Target
from loads.site import Site, end, listens, seconds_of, wait_until
from pairs import Estimate, interleave
from schedulers import Slurm
from trials import LINGER, MARK

JOBS = 50_000
ROUNDS = 6
# One job keeps one core, and the rest need them all. So there is a hole that none of them fits.
BLOCKER = "-t", "600", LINGER


class Controller(Slurm):
    def __init__(self, cores: int, stack: ExitStack) -> None:
        super().__init__(Path.cwd() / "slurm", cores)
        self.environment = {**ENVIRONMENT, **self._variables}
        self._stack = stack
        self._last = ""

    def pid(self) -> int:
        return int((self._home / "slurmctld.pid").read_text())

    def fill(self, jobs: int, options: tuple[Word, ...]) -> None:
        """With its scheduling put off meanwhile, or each submission would wait for a pass."""
        self.submit(*BLOCKER)
        wait_until(lambda: self._run("squeue", "--noheader", "--states=RUNNING"), 0.1)
        self._adjust("batch_sched_delay=0,sched_min_interval=0", "defer,batch_sched_delay=600")
        sbatch = "/usr/bin/sbatch", "--parsable", "-o", "/dev/null", *options
        indices = "\n".join(map(str, range(jobs)))
        ids = run("xargs", "-P4", "-n1", *sbatch, variables=self._variables, stdin=indices)
        self._last = ids.split()[-1]

    def tune(self) -> None:
        """As it usually is, but with backfill passes close enough together to wait for."""
        usual = "batch_sched_delay=0,sched_min_interval=0"
        self._adjust("defer,batch_sched_delay=600", f"{usual},bf_interval=3")

    def _adjust(self, old: str, new: str) -> None:
        conf = self._home / "slurm.conf"
        conf.write_text(conf.read_text().replace(old, new))
        self._run("scontrol", "reconfigure")

    def backfill_seconds(self) -> float:
        def cycles() -> int:
            return self._backfill_figure("Total cycles")

        before = cycles()
        wait_until(lambda: self._touch() and cycles() > before, 1)
        return self._backfill_figure("Last cycle") / 1e6

    def depth(self) -> int:
        return self._backfill_figure("Last depth cycle")

    def _touch(self) -> bool:
        """It makes a pass only if something has changed."""
        self._run("scontrol", "update", f"JobId={self._last}", f"Comment={time.time()}")
        return True

    def _backfill_figure(self, name: str) -> int:
        figures = self._run("sdiag").partition("Backfilling stats")[2]
        return int(re.findall(rf"{name}:\s*(\d+)", figures)[0])

    def restart_seconds(self) -> float:
        end(self.pid())
        began = time.perf_counter()
        command: list[Word] = ["/usr/sbin/slurmctld", "-D", "-f", self._home / "slurm.conf"]
        pid = _spawn(command, self.environment, self._stack)
        (self._home / "slurmctld.pid").write_text(f"{pid}\n")
        wait_until(lambda: listens(("127.0.0.1", 16817)))
        self._run("scontrol", "show", "job", self._last)
        return time.perf_counter() - began


def _spawn(command: list[Word], environment: dict[str, str], stack: ExitStack) -> int:
    quiet = subprocess.DEVNULL
    daemon = subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet)
    stack.callback(daemon.wait)
    return daemon.pid


def _restart_seconds(site: Site, job: str, stack: ExitStack) -> float:
    pids = site.pids()
    roles = "broker", "site"
    for role in roles:
        end(pids[role])
    began = time.perf_counter()
    for role in roles:
        _spawn([ROOT / "build/bin/tercetd", role], site.environment, stack)
    wait_until(lambda: all(listens(f"{site.home}/run/{role}.sock") for role in roles))
    wait_until(lambda: site.is_in_step(job))
    return time.perf_counter() - began


def _pass_seconds(site: Site, job: str) -> float:
    """All that the site does from an order that sends it through the whole queue again."""

    def busy() -> float:
        return float(sum(p["time"] for name, p in site.diag()["phases"].items() if name != "idle"))

    def when_at_rest() -> float:
        while True:
            passes = site.diag()["passes"]
            time.sleep(0.2)
            if site.diag()["passes"] == passes:
                return busy()

    site("hold", job)
    before = when_at_rest()
    site("release", job)
    return when_at_rest() - before


def _listing_seconds(command: list[Word], environment: dict[str, str], jobs: int) -> float:
    seconds = seconds_of(command, environment, "listing")
    if (lines := Path("listing").read_bytes().count(b"\n")) != jobs + 2:
        raise BenchError(f"{command[0]} printed {lines} lines for {jobs + 1} jobs.")
    return seconds


def _race(
    title: str, ours: Callable[[], float], theirs: Callable[[], float], bound: float
) -> Finding:
    times = interleave(title, {"Tercet": ours, "Slurm": theirs}, ROUNDS)
    terms = " / ".join(f"{1000 * geometric_mean(each):.1f} ms" for each in times.values())
    return Finding(title, pairs.ratio(*times.values()), Target("<=", bound), terms=terms)


def _memory(title: str, site: Site, slurm: Controller) -> Finding:
    ours, theirs = site.resident_mib(), machine.resident_mib(slurm.pid())
    terms = f"{ours:.0f} MiB / {theirs:.0f} MiB"
    return Finding(title, Estimate.exactly(ours / theirs), Target("<=", 0.5), terms=terms)


def measure(share: float) -> Section:
    jobs, cores = round(JOBS * share), machine.physical_cores()
    options = "-c", str(cores), "-t", "60", MARK, "/dev/null"
    with ExitStack() as running:
        children = running.enter_context(ExitStack())
        site, slurm = Site("queue"), Controller(cores, children)
        running.enter_context(site.running())
        running.enter_context(slurm.running())
        site.submit(*BLOCKER)
        last = site.load(jobs, *options)[-1]
        slurm.fill(jobs, options)
        slurm.tune()

        findings = [
            _race(
                "Listing: tercet jobs / squeue",
                partial(_listing_seconds, site.command("jobs"), site.environment, jobs),
                partial(_listing_seconds, ["/usr/bin/squeue"], slurm.environment, jobs),
                0.5,
            ),
            _memory("Memory: broker and site / slurmctld", site, slurm),
            _race(
                "A full pass / a backfill pass",
                partial(_pass_seconds, site, last),
                slurm.backfill_seconds,
                0.1,
            ),
        ]
        depth = slurm.depth()
        restart = partial(_restart_seconds, site, last, children)
        findings.append(_race("A restart", restart, slurm.restart_seconds, 1))
        findings.append(_memory("Memory after a restart", site, slurm))
    notes = [
        f"{jobs} separate jobs of one script wait behind one that leaves a hole too small for "
        f"them. Times are of {ROUNDS} rounds.",
        f"Tercet's pass looks at every job, and counts with its commit. Slurm's looked at {depth}.",
        "A restart is timed from starting the daemons until they answer about the last job.",
    ]
    return Section(findings, notes)
