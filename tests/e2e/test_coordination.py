"""Cores follow what was measured: between ranks, between jobs, and at admission."""

import subprocess

import pytest

from harness import ROOT, Job, Tercet, eventually, needs_two_cores, until
from solver import Solver

TOPOLOGIES = ["", "package:2 core:4 pu:2", "package:2 numa:4 core:16 pu:2"]
THREE_TO_ONE = "mpirun multizone --report-teams --imbalance 3 --zones 2 --region-us 20000"


def solver_with(tercet: Tercet, serial: float, options: str) -> Solver:
    command = f"multizone --serial {serial} --region-us 4000 --until stop-$TERCET_JOB_ID"
    return Solver(tercet, tercet.submit(command, options).name)


def await_efficiency(job: Job, low: float, high: float) -> None:
    eventually(lambda: job["efficiency"], lambda now: now is not None and low <= now <= high)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_ranks_loaded_three_to_one_settle_at_six_and_two(tercet: Tercet, topology: str) -> None:
    tercet.up(*(("", {"local.topology": topology}) if topology else ("--cpus 8",)))

    source = ROOT / "tests/e2e/programs/uneven.c"
    command = ["mpicc", "-fopenmp", str(source), "-o", "uneven"]
    subprocess.run(command, cwd=tercet.folder, env=tercet.environment, check=True)

    job = tercet.submit("mpirun ./uneven", "-n 2 -c 1-4 --malleable")
    changes = sorted(tuple(map(int, line.split())) for line in job.completes().splitlines())
    assert [(rank, team) for rank, _, team in changes] == [(0, 4), (0, 6), (1, 4), (1, 2)]
    assert all(iteration <= 10 for _, iteration, _ in changes)
    heavy, light = (set(process["cpus"]) for process in job["processes"])
    assert len(heavy) == 3 * len(light) and not heavy & light


def test_equal_balancing_leaves_ranks_their_shares(tercet: Tercet) -> None:
    tercet.up("--cpus 8", {"node.balancing": "equal"})
    job = tercet.submit(f"{THREE_TO_ONE} --steps 12", "-n 2 -c 1-4 --malleable")
    job.completes()
    assert [process["threads"] for process in job["processes"]] == [4, 4]
    assert 0.5 < job["load_balance"] < 0.9


def test_shares_of_ranks_outlast_the_agent(tercet: Tercet) -> None:
    tercet.up("--cpus 8")
    job = tercet.submit(f"{THREE_TO_ONE} --until stop-$TERCET_JOB_ID", "-n 2 -c 1-4 --malleable")
    solver = Solver(tercet, job.name)
    solver.await_team(6)
    tercet.kill("node")
    tercet.up()
    eventually(lambda: tercet.node()["jobs"])
    tercet.submit("true", "-c 4").completes()
    solver.await_team(6)
    solver.verifies()


def test_a_change_in_speedup_alone_moves_cores_between_jobs(tercet: Tercet) -> None:
    tercet.up("--cpus 6")
    # Without mpirun, Open MPI clears up after a program has ended, and can fail the next.
    solve = "mpirun multizone --region-us 4000"
    changing = tercet.submit(
        f"{solve} --until turn && {solve} --serial 0.9 --until stop", "-c 1-6 --malleable"
    )
    middling = solver_with(tercet, 0.3, "-c 1-6 --malleable")
    eventually(lambda: changing.cores() > middling.cores() > 0)

    tercet.write("turn")
    changing.await_cores(1)
    middling.await_cores(5)
    middling.verifies()
    changing.await_cores(6)
    tercet.write("stop")
    assert changing.completes().count("verification: passed") == 2


@pytest.mark.parametrize("serial, low, high, cores", [(0, 0.8, 1.1, 1), (0.9, 0.2, 0.4, 3)])
def test_speedup_alone_decides_what_a_moldable_newcomer_is_admitted_with(
    tercet: Tercet, serial: float, low: float, high: float, cores: int
) -> None:
    tercet.up("--cpus 4")
    running = solver_with(tercet, serial, "-c 1-4 --malleable")
    await_efficiency(running, low, high)
    assert tercet.submit("echo $OMP_NUM_THREADS", "-c 1-4").completes() == f"{cores}\n"
    running.verifies()


def test_jobs_that_are_known_to_scale_run_in_turn(tercet: Tercet) -> None:
    # Virtual CPUs, on which efficiency goes by CPU time, whatever else the machine is running.
    tercet.up("", {"local.topology": "package:1 core:2 pu:1", "site.estimates": "user"})
    command = "multizone --region-us 50000 --zones 2 --until stop-$TERCET_JOB_ID; sleep 0.5"

    def submit() -> Solver:
        return Solver(tercet, tercet.submit(command, "-c 1-2 --malleable -t 1h").name)

    earlier = submit()
    await_efficiency(earlier, 0.97, 1.1)
    earlier.verifies()
    first = submit()
    await_efficiency(first, 0.97, 1.1)
    second = submit()
    eventually(lambda: f"the cores of job {first}" in (second["reason"] or ""))
    assert (first.cores(), second["state"]) == (2, "pending")
    first.verifies()
    second.await_cores(2)
    second.verifies()


def test_an_array_that_scales_poorly_runs_side_by_side(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    first = solver_with(tercet, 0.9, "-c 1-2 --malleable --array 1-2")
    second = Solver(tercet, str(int(first.name) + 1))
    second.await_cores(1)
    first.await_cores(1)
    assert (first["state"], second["state"]) == ("running", "running")
    first.verifies()
    second.verifies()


def test_a_moldable_job_is_sized_by_its_earlier_run_after_a_restart(tercet: Tercet) -> None:
    tercet.up("--cpus 8")
    command = "multizone --serial 0.9 --region-us 4000 --until stop-$TERCET_JOB_ID; sleep 0.5"
    first = Solver(tercet, tercet.submit(command, "-c 1-8").name)
    await_efficiency(first, 0.1, 0.2)
    assert first.cores() == 8
    first.verifies()
    tercet("down")
    tercet.up()

    second = Solver(tercet, tercet.submit(command, "-c 1-8").name)
    second.verifies()
    assert second.cores() == 1
    assert "earlier runs" in second.events("dispatched")[0].attrib["reason"]


@pytest.mark.parametrize("sharing, sizes", [("fifo", [5, 1]), ("equal", [3, 3])])
def test_sharing_can_ignore_measurements(tercet: Tercet, sharing: str, sizes: list[int]) -> None:
    tercet.up("--cpus 6", {"node.sharing": sharing})
    poor = solver_with(tercet, 0.9, "-c 1-6 --malleable")
    await_efficiency(poor, 0.1, 0.3)
    good = solver_with(tercet, 0, "-c 1-6 --malleable")
    await_efficiency(good, 0.8, 1.1)
    assert [poor.cores(), good.cores()] == sizes


def test_a_plain_job_is_measured_by_its_cpu_time(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    idle = tercet.submit(until("stop"))
    busy = tercet.submit("until [ -e stop ]; do :; done")
    eventually(lambda: (busy["efficiency"] or 0) > 4 * (idle["efficiency"] or 1))
    tercet.write("stop")
    for job in (idle, busy):
        job.completes()
    assert 0 < idle["efficiency"] < busy["efficiency"] <= 1


@needs_two_cores
def test_a_blocked_rank_lends_its_core(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    job = tercet.submit(f"{THREE_TO_ONE} --until stop-$TERCET_JOB_ID", "-n 2 -c 1-2 --malleable")
    solver = Solver(tercet, job.name)
    eventually(lambda: any(team.threads == 2 for team in solver.teams(0)))
    assert all(len(process["cpus"]) == 1 for process in solver["processes"])
    solver.verifies()
