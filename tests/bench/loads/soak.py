"""Real short jobs, while daemons are killed at random."""

import json
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import machine
from findings import Finding, Section, Target
from loads.site import Site, end, wait_until
from pairs import Estimate
from trials import MARK, Log

JOBS = 100_000
BATCH = 2500
SECONDS_BETWEEN_KILLS = 2
GROWTH_MIB = 2


class Soak:
    def __init__(self) -> None:
        self.tmp = Path.cwd() / "tmp"
        self.tmp.mkdir()
        self.site = Site("soak", {"node.tmp": str(self.tmp)})
        self.kills = 0

    def run(self, jobs: int, with_kills: bool = False) -> None:
        """Raises an error unless each ran once, and is on record as completed."""
        for first in range(0, jobs, BATCH):
            with ThreadPoolExecutor(1) as pool:
                batch = pool.submit(self._run_batch, min(BATCH, jobs - first))
                while with_kills and not batch.done():
                    time.sleep(random.uniform(0, 2 * SECONDS_BETWEEN_KILLS))
                    self._kill_some()
                batch.result()

    def _run_batch(self, jobs: int) -> None:
        log = Log()
        ids = self.site.load(jobs, MARK, log.path)
        log.await_lines(jobs, 0.05)
        wait_until(lambda: self.site.is_in_step(ids[-1]))
        self._await(ids)
        log.verify_marks(jobs)

    def _await(self, ids: list[str]) -> None:
        """A command that finds no broker at its start says so at once."""
        wait_until(lambda: self.site.status_of("wait", *ids) == 0, 0.1)

    def _kill_some(self) -> None:
        pids = list(self.site.pids().values())
        for pid in random.sample(pids, random.randint(1, len(pids))):
            end(pid, signal.SIGKILL)
            self.kills += 1
        self.site.start()

    def holdings(self) -> tuple[int, dict[str, float]]:
        """The daemons' descriptors, and each one's memory, once idle shepherds have gone."""
        wait_until(lambda: not self.strays(), 0.5)
        pids = self.site.pids()
        descriptors = min(
            sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids.values()) for _ in range(5)
        )
        return descriptors, {role: machine.resident_mib(pid) for role, pid in pids.items()}

    def strays(self) -> list[str]:
        """The processes other than the daemons that have one of the installation's files open."""
        daemons = set(map(str, self.site.pids().values()))
        found = set()
        for pid in filter(str.isdecimal, os.listdir("/proc")):
            try:
                files = [os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
                files.append(Path(f"/proc/{pid}/environ").read_text(errors="replace"))
            except OSError:
                continue
            if any(str(self.site.home) in file for file in files):
                found.add(pid)
        return sorted(found - daemons)

    def leftover_files(self) -> int:
        spooled = self.site.home.glob("state/node-*/**/*")
        return len([*self.tmp.iterdir(), *filter(Path.is_file, spooled)])


def measure(share: float) -> Section:
    jobs = round(JOBS * share)
    calm = jobs // 5
    soak = Soak()
    with soak.site.running():
        began = time.perf_counter()
        soak.run(jobs, with_kills=True)
        seconds = time.perf_counter() - began
        # A daemon that is killed forgets its leaks, so those are sought in the last ones.
        soak.run(calm // 2)
        descriptors_before, memory_before = soak.holdings()
        soak.run(calm)
        descriptors, memory = soak.holdings()
        files = soak.leftover_files()
        total = jobs + calm + calm // 2
        on_record = soak.site("jobs", "--all").count(" completed ")
        unfinished = len(json.loads(soak.site("jobs", "--json")))

    none = Target("<=", 0)
    findings = [
        Finding(
            "Jobs lost or repeated", Estimate.exactly(abs(on_record - total) + unfinished), none
        ),
        Finding("Claims, scripts and TMPDIRs left", Estimate.exactly(files), none),
        Finding(
            "Descriptors gained",
            Estimate.exactly(descriptors - descriptors_before),
            none,
            terms=f"{descriptors_before} to {descriptors}",
        ),
        *(
            Finding(
                f"MiB gained by the {role}",
                Estimate.exactly(memory[role] - before),
                Target("<=", GROWTH_MIB),
                terms=f"{before:.1f} to {memory[role]:.1f}",
            )
            for role, before in memory_before.items()
        ),
    ]
    notes = [
        f"{jobs} separate jobs ran in {seconds:.0f} s, with {soak.kills} daemons killed by SIGKILL "
        "and revived. Each job left one mark, and no process but the daemons was left.",
        f"Gains are over {calm} more jobs with no kill, after {calm // 2} to warm up.",
    ]
    return Section(findings, notes)
