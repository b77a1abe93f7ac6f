"""Tercet on nodes of every shape, and installed in awkward places."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import ROLES, Tercet, copy_build, eventually, needs_root, needs_two_cores, until
from processes import cpus_of, parse_cpus, real_core_count
from solver import Solver

SHOW_CPUS = "grep Cpus_allowed_list /proc/self/status | cut -f 2"


def test_default_node_is_the_cpuset(tercet: Tercet) -> None:
    tercet.up()
    node = tercet.node()

    assert (node["cores"], node["virtual"]) == (real_core_count(), False)
    assert set(node["cpus"]) == os.sched_getaffinity(0)


@needs_two_cores
def test_jobs_stay_in_the_cpuset_that_tercet_was_started_in(tercet: Tercet) -> None:
    cpu = max(os.sched_getaffinity(0))
    tercet.wrapper = ["taskset", "-c", str(cpu)]
    tercet.up()
    tercet.wrapper = []

    assert tercet.node()["cpus"] == [cpu]
    for launcher in ("", "mpirun --bind-to core"):
        assert parse_cpus(tercet.submit(f"{launcher} {SHOW_CPUS}").completes()) == {cpu}
    assert "has 1" in tercet.error("submit", "-c", 2, "--", "true", status=2)


def test_two_nodes_run_jobs_side_by_side(tercet: Tercet) -> None:
    tercet.up("--nodes 2 --cpus 2")
    agents = [each["name"] for each in tercet.json("status")["daemons"] if each["role"] == "node"]
    assert agents == [node["name"] for node in tercet.json("nodes")] == ["n01", "n02"]

    first, second = tercet.occupy("-c 2"), tercet.occupy("-c 2")
    third = tercet.submit("echo $TERCET_NODE")
    assert sorted(first["node_list"] + second["node_list"]) == ["n01", "n02"]
    assert third["state"] == "pending"
    tercet("cancel", second)
    assert third.completes().split() == third["node_list"] == second["node_list"]


@needs_two_cores
def test_two_nodes_divide_the_real_cores(tercet: Tercet) -> None:
    tercet.up("--nodes 2 --cpus 1")
    first, second = (cpus_of(tercet.occupy()["processes"][0]["pid"]) for _ in range(2))
    assert first and second and first.isdisjoint(second)


def test_virtual_cpus_are_shown_as_such_and_stay_in_the_cpuset(tercet: Tercet) -> None:
    count = real_core_count() + 2
    assert f"{count} virtual cores" in tercet("up", "--cpus", count)
    assert (tercet.node()["virtual_cpus"], tercet.node()["cpus"]) == (True, list(range(count)))
    assert "virtual" in tercet("nodes").lower()

    threads, cpus = (
        tercet.submit(f"echo $OMP_NUM_THREADS; {SHOW_CPUS}", f"-c {count}").completes().split()
    )
    assert int(threads) == count
    assert parse_cpus(cpus) <= os.sched_getaffinity(0)


def test_placement_is_compact_and_keeps_to_a_numa_domain(tercet: Tercet) -> None:
    tercet.up(settings={"local.topology": "package:2 numa:1 core:4 pu:2"})
    assert (tercet.node()["cores"], len(tercet.node()["cpus"])) == (8, 16)

    assert tercet.occupy("-c 2").cpus() == parse_cpus("0-3")
    assert tercet.occupy("-c 3").cpus() == parse_cpus("8-13")
    assert tercet.occupy("-c 1").cpus() == parse_cpus("14-15")
    assert tercet.occupy("-c 2").cpus() == parse_cpus("4-7")


def test_home_may_be_longer_than_a_socket_path(install: Callable[..., Tercet]) -> None:
    tercet = install(home="a long name " * 12 + "/home")
    tercet.up()
    job = tercet.occupy()
    tercet.kill(*ROLES)
    tercet.up()

    tercet("cancel", job)
    assert tercet("run", "--", "echo", "hello") == "hello\n"


def test_two_installations_know_nothing_of_each_other(install: Callable[..., Tercet]) -> None:
    # Their paths differ only beyond the length of a socket's.
    left, right = (install(home="x" * 120 + side) for side in ("left", "right"))
    left.up()
    right.up()
    assert left.occupy("-J left").id == right.occupy("-J right").id == 1

    left("down", "--kill-jobs")
    assert [(job["name"], job["state"]) for job in right.json("jobs")] == [("right", "running")]


def test_build_may_lie_under_a_path_with_a_space(
    install: Callable[..., Tercet], tmp_path: Path
) -> None:
    tercet = install(build=copy_build(tmp_path / "my build"))
    tercet.up("--cpus 2")
    solver = Solver.submit(tercet, "-c 2 --malleable")
    solver.await_team(2)

    tercet.occupy()
    solver.await_team(1)
    solver.verifies()
    assert "preload" not in solver.output().lower()


@needs_root
def test_mpi_runs_on_a_host_with_only_loopback(tercet: Tercet) -> None:
    if not shutil.which("ip", path=tercet.environment["PATH"]):
        pytest.skip("needs ip, of the package iproute2")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs the right to make a network namespace")
    tercet.wrapper = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    tercet.up("--cpus 2")
    tercet.wrapper = []

    options = "-n 2 --export PATH,TMPDIR"  # Without the fixture's settings for Open MPI.
    job = tercet.submit("ip -brief link show up; mpirun multizone --steps 2", options)
    links, *_, summary, verdict = job.completes().splitlines()
    assert links.startswith("lo ") and "ranks=2" in summary
    assert verdict == "verification: passed"


@pytest.mark.slow
def test_many_large_scripts_start_on_one_node_at_once(tercet: Tercet) -> None:
    count = 20
    tercet.up(f"--cpus {count}")
    blocker = tercet.occupy(f"-c {count}")
    jobs = [
        tercet.submit_words(tercet.write("large.sh", f"echo {number}; exit\n" + "#" * 10_000_000))
        for number in range(count)
    ]

    tercet("cancel", blocker)
    assert [int(job.completes()) for job in jobs] == list(range(count))


@needs_two_cores
def test_revived_agent_keeps_the_cpuset_until_tercet_is_stopped(tercet: Tercet) -> None:
    cpu = max(os.sched_getaffinity(0))
    tercet.wrapper = ["taskset", "-c", str(cpu)]
    tercet.up()
    tercet.wrapper = []

    tercet.kill(*ROLES)
    tercet.up()
    assert tercet.node()["cpus"] == [cpu]

    tercet("down")
    tercet.up()
    assert set(tercet.node()["cpus"]) == os.sched_getaffinity(0)


def test_daemons_are_not_revived_from_inside_their_own_job(tercet: Tercet) -> None:
    tercet.up()
    job = tercet.submit(f"{until('go')}; tercet up")
    job.reaches(state="running")
    tercet.kill("node")

    tercet.write("go")
    eventually(job.output, lambda output: "outside the job" in output)
    tercet.up()
    job.reaches(state="failed", exit_code=1)
