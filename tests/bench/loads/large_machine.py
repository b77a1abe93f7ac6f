"""A million separate jobs of a thousand users, pending on ten thousand emulated nodes."""

import json
import random
import shutil
import sys
import time
from dataclasses import dataclass
from statistics import quantiles

from findings import Finding, Section, Target
from loads.site import Site, seconds_of
from pairs import Estimate

JOBS, NODES, USERS = 1_000_000, 10_000, 1000
JOBS_A_NODE = 12  # More than start, or end while the queue fills.
SAMPLES = 2000
SETTINGS = {"site.listen": "127.0.0.1:16900", "access.users": "all", "access.allow_root": "true"}


@dataclass
class Trial:
    pending: int
    nodes_busy: int
    seconds: float  # For each job, as are the next two.
    cpu_seconds: float
    kib: float
    delays: dict[str, list[float]]
    missed: int
    interval: float
    silence: float
    ended: int

    def p99_ms(self, command: str) -> float:
        return 1000 * quantiles(self.delays[command], n=100)[-1]


def _delays(site: Site, ids: list[str]) -> dict[str, list[float]]:
    delays: dict[str, list[float]] = {"submit": [], "show": []}
    submit = site.command("submit", "-o", "/dev/null", "--", "sleep", "0")
    for _ in range(SAMPLES):
        delays["submit"].append(seconds_of(submit, site.environment, "/dev/null"))
        show = site.command("show", random.choice(ids))
        delays["show"].append(seconds_of(show, site.environment, "/dev/null"))
    return delays


def _trial(name: str, jobs: int, nodes: int) -> Trial:
    print(f"{jobs} jobs on {nodes} nodes", file=sys.stderr)
    site = Site(name, SETTINGS)
    site("keygen")
    with site.running(), site.emulated_nodes(nodes) as scores:
        began, cpu_before = time.perf_counter(), site.cpu_seconds()
        count = jobs + JOBS_A_NODE * nodes if jobs else 1
        ids = site.load(count, f"--users={USERS}", "--mixed", "--", "sleep")
        seconds, cpu_seconds = time.perf_counter() - began, site.cpu_seconds() - cpu_before
        print(f"Submitted in {seconds:.0f} s", file=sys.stderr)
        delays = _delays(site, ids)
        kib = 1024 * site.resident_mib()
        busy = sum(bool(node["jobs"]) for node in json.loads(site("nodes", "--json")))
        pending = site("jobs").count(" pending ")
    shutil.rmtree(site.home)
    return Trial(
        *(pending, busy, seconds / count, cpu_seconds / count, kib / count, delays),
        missed=sum(score["heartbeats_missed"] + score["links_lost"] for score in scores),
        interval=scores[0]["interval"],
        silence=max(score["longest_silence"] for score in scores),
        ended=sum(score["parts_ended"] for score in scores),
    )


def _over(title: str, above: float, below: float, unit: str, bound: float) -> Finding:
    terms = f"{above:.3g} {unit} / {below:.3g} {unit}"
    return Finding(title, Estimate.exactly(above / below), Target("<=", bound), terms=terms)


def measure(share: float) -> Section:
    jobs, nodes = round(JOBS * share), round(NODES * share)
    idle = _trial("idle", 0, 2)
    tenth = _trial("tenth", jobs // 10, nodes // 10)
    full = _trial("full", jobs, nodes)
    findings = [
        Finding("Jobs still pending", Estimate.exactly(full.pending), Target(">=", jobs)),
        *(
            _over(
                f"{name}, 99th percentile: full / idle",
                full.p99_ms(name),
                idle.p99_ms(name),
                "ms",
                3,
            )
            for name in full.delays
        ),
        Finding("Heartbeats missed", Estimate.exactly(full.missed), Target("<=", 0)),
        _over("Time for a job: full / a tenth", 1e6 * full.seconds, 1e6 * tenth.seconds, "µs", 2),
        _over("The daemons' CPU time", 1e6 * full.cpu_seconds, 1e6 * tenth.cpu_seconds, "µs", 2),
        _over("The daemons' memory", full.kib, tenth.kib, "KiB", 2),
    ]
    longest = {name: 1000 * max(delays) for name, delays in full.delays.items()}
    notes = [
        f"The nodes are emulated, each with its own CURVE connection, and share this machine's "
        f"cores. The jobs are of {USERS} users. At the end {full.nodes_busy} "
        f"of {nodes} nodes were busy, and {full.ended} jobs or parts of jobs had ended.",
        f"Percentiles are of {SAMPLES} runs of each command. The slowest submit took "
        f"{longest['submit']:.0f} ms, and the slowest show {longest['show']:.0f} ms. The idle site "
        "had the machine to itself.",
        "Time for a job runs from the first submission until the site has the last.",
        f"Heartbeats were {full.interval:.1f} s apart, and no node heard nothing for over "
        f"{full.silence:.1f} s. One is missed if a node hears nothing for two intervals.",
    ]
    return Section(findings, notes)
