"""What the hooks cost while they measure."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import pairs
from commands import ROOT, BenchError, run
from findings import Finding, Section, Target, compare
from instructions import counted, read_counts
from pairs import Estimate, interleave
from parts import Settings
from programs import MPI_VARIABLES, Program
from workloads import Job, Record, under_tercet

PROBES = ROOT / "build/tests/runtime_hooks/probes"
# The second is built only where there is clang with libomp.
RUNTIMES = {"libgomp": PROBES / "region_cost", "libomp": PROBES / "libomp_region_cost"}
REGION_NS = Target("<=", 100)
GROMACS_PERCENT = Target("<=", 1)
GROMACS_CODE = "gmx_mpi", "libgromacs", "libfftw"
RANKS = 2
# Runs drift apart, by 4e-5 of the energy at this step and by 1% ten times later.
VERIFIED_STEP, TOLERANCE = 100, 2e-4
STEPS_A_SECOND = 250


def measure(settings: Settings) -> Section:
    rounds = 2 * settings.rounds
    regions = [
        _region_cost(runtime, threads, rounds)
        for runtime, probe in RUNTIMES.items()
        if probe.exists() or runtime == "libgomp"
        for threads in (1, settings.cores)
    ]
    call_ns = max(region.estimate.value for region in regions)
    steps = VERIFIED_STEP * math.ceil(settings.seconds * STEPS_A_SECOND / VERIFIED_STEP)
    notes = [
        "The probe times empty regions through the hooks and past them, in alternating batches. "
        "The cost is their median difference in a malleable job, less the same with --no-hooks; "
        "its interval is Student's t on the rounds' costs.",
        f"GROMACS runs examples/gromacs on {RANKS} ranks for {steps} steps, start-up included. "
        f"Its energy at step {VERIFIED_STEP} was within {TOLERANCE:g} of a run without Tercet.",
        f"The counts are of {VERIFIED_STEP} steps, on the worse rank and with the hooks' start-up. "
        "Instructions are set against those of GROMACS and FFTW alone, so spinning adds none. "
        "Each call into the hooks, of MPI too, is priced as the dearest kind of region.",
    ]
    return Section([*regions, *_Gromacs(settings.cores).cost(steps, rounds, call_ns)], notes)


def _with_and_without(
    title: str, job: Job, read: Callable[[Record], float], rounds: int
) -> tuple[list[float], list[float]]:
    def trial(*options: str) -> float:
        outcome = under_tercet([replace(job, request=(*job.request, *options))])
        return round(read(outcome.records[0]), 3)

    contenders = {"hooks": partial(trial), "none": partial(trial, "--no-hooks")}
    results = interleave(title, contenders, rounds)
    return results["hooks"], results["none"]


def _region_cost(runtime: str, threads: int, rounds: int) -> Finding:
    bare: list[float] = []

    def extra_ns(record: Record) -> float:
        direct, usual = map(float, record.output().split())
        bare.append(direct)
        return usual - direct

    title = f"An empty region on {runtime}, team of {threads}"
    program = Program((RUNTIMES[runtime],), r"^[\d.]+ [\d.]+$")
    job = Job(program, 1, threads, ("-c", f"{threads}-{threads}", "--malleable"))
    hooks, none = _with_and_without(title, job, extra_ns, rounds)
    cost = pairs.mean([a - b for a, b in zip(hooks, none)])
    terms = f"{min(hooks):.0f}-{max(hooks):.0f} on top of {min(bare):.0f}-{max(bare):.0f}"
    return Finding(title, cost, REGION_NS, " ns", terms)


class _Gromacs:
    def __init__(self, cores: int) -> None:
        """Run the example once, for its input file and for the energy to expect."""
        self._threads = cores // RANKS
        run(
            *("env", *MPI_VARIABLES, f"OMP_NUM_THREADS={self._threads}"),
            f"OMPI_MCA_orte_set_default_slots={RANKS}",
            "OMPI_MCA_hwloc_base_binding_policy=none",
            *("bash", ROOT / "examples/gromacs/water.sh", str(VERIFIED_STEP)),
        )
        [self._reference] = Path.cwd().glob("water-*")
        self._energy = _potential_energy(self._reference)

    def cost(self, steps: int, rounds: int, call_ns: float) -> list[Finding]:
        hooks, none = _with_and_without("GROMACS", self._job(steps), self._seconds, rounds)
        target = Target("<=", 1 + GROMACS_PERCENT.bound / 100)
        timed = compare("GROMACS: hooks / none", hooks, none, target)

        job = self._job(VERIFIED_STEP)
        [record] = under_tercet([replace(job, program=counted(job.program))]).records
        self._verify(record)
        counts = read_counts(record.folder, GROMACS_CODE)
        share = Estimate.exactly(max(count.percent() for count in counts))
        rate = max(count.calls for count in counts) / VERIFIED_STEP * steps / geometric_mean(none)
        timed.counts = [
            Finding("GROMACS: the hooks' instructions", share, GROMACS_PERCENT, "%"),
            Finding(
                "GROMACS: calls a second, times their cost",
                Estimate.exactly(100 * rate * call_ns / 1e9),
                GROMACS_PERCENT,
                "%",
                f"{rate:.0f}/s x {call_ns:.0f} ns",
            ),
        ]
        return [timed, *timed.counts]

    def _job(self, steps: int) -> Job:
        options = "-notunepme", "-s", self._reference / "topol.tpr", "-nsteps", str(steps)
        program = Program(("gmx_mpi", "-quiet", "mdrun", *options), rf"\n{steps} steps,")
        return Job(program, RANKS, self._threads, ("-c", f"1-{self._threads}"))

    def _seconds(self, record: Record) -> float:
        self._verify(record)
        return record.ended - record.began

    def _verify(self, record: Record) -> None:
        energy = _potential_energy(record.folder)
        if not math.isclose(energy, self._energy, rel_tol=TOLERANCE):
            raise BenchError(f"GROMACS found {energy} in {record.folder}, not {self._energy}.")


def _potential_energy(folder: Path) -> float:
    """At VERIFIED_STEP, which is the first after step 0 that the example records."""
    table = folder / "verified.xvg"
    options = "-nice", "0", "-xvg", "none", "-f", folder / "ener.edr", "-o", table
    run("gmx", "-nobackup", "energy", *options, stdin="Potential")
    return float(table.read_text().splitlines()[1].split()[1])
