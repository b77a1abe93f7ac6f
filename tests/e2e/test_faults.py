"""A host that runs out of something, and peers that misbehave: nothing acknowledged is lost."""

import os
import resource
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from burst import Burst
from harness import ROLES, Job, Tercet, eventually, finish, needs_root, until
from processes import proc_file


def logged(tercet: Tercet, role: str) -> str:
    return "".join(log.read_text() for log in tercet.home.glob(f"log/{role}*.log"))


def ran_once_each(tercet: Tercet, jobs: list[Job]) -> None:
    tercet("wait", *jobs)
    assert sorted(map(int, tercet.read("ledger").split())) == [job.id for job in jobs]


SIGN = "echo $TERCET_JOB_ID >>ledger"


@pytest.fixture
def small_disk(tmp_path: Path) -> Iterator[tuple[list[str], Callable[[str], None]]]:
    """Puts home/state and scratch on small file systems, for commands that have the wrapper."""
    for folder in "home/state", "scratch":
        (tmp_path / folder).mkdir(parents=True)
    mounts = (
        "mount -t tmpfs -o size=16m,mode=700 x home/state; mount -t tmpfs -o nr_inodes=16 x scratch"
    )
    command = ["unshare", "--mount", "sh", "-ec", f"{mounts}; echo mounted; exec cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe) as keeper:
        if not keeper.stdout or not keeper.stdout.readline():
            pytest.skip("needs the right to mount")
        wrapper = ["nsenter", f"--target={keeper.pid}", "--mount", f"--wdns={tmp_path}"]

        def inside(script: str) -> None:
            subprocess.run([*wrapper, "sh", "-c", script], stderr=subprocess.DEVNULL)

        yield wrapper, inside


@pytest.fixture
def cramped(
    tmp_path: Path, install: Callable[..., Tercet], small_disk: tuple[list[str], object]
) -> Iterator[Tercet]:
    tercet = install(wrapper=small_disk[0], expected_complaints=["."])
    yield tercet
    tercet("down", "--kill-jobs")
    tercet.wrapper = []


@needs_root
def test_full_disk_refuses_clearly_and_loses_nothing(
    cramped: Tercet, small_disk: tuple[object, Callable[[str], None]]
) -> None:
    inside = small_disk[1]
    cramped.up("--cpus 1")
    jobs = [cramped.submit(f"{until('go')}; {SIGN}")]
    jobs += [cramped.submit(SIGN) for _ in range(5)]
    jobs[0].reaches(state="running")

    inside("cat /dev/zero >home/state/ballast")
    # A store's log may have some room left inside it.
    while (refused := cramped.start("submit", "--", "sh", "-c", SIGN)).wait() == 0:
        jobs.append(Job(cramped, finish(refused)[0].strip()))
    assert "disk has room" in finish(refused, 1)[1]
    cramped.write("go")
    eventually(lambda: cramped.read("ledger"))
    eventually(
        lambda: logged(cramped, "site") + logged(cramped, "node"),
        lambda log: "disk" in log or "space" in log,
    )

    inside("rm home/state/ballast")
    eventually(lambda: cramped.start("show", jobs[0]).wait() == 0)
    jobs.append(cramped.submit(SIGN))
    ran_once_each(cramped, jobs)


@needs_root
def test_job_waits_while_its_node_has_no_room_for_its_tmpdir(
    cramped: Tercet, small_disk: tuple[object, Callable[[str], None]]
) -> None:
    inside = small_disk[1]
    cramped.up(settings={"node.tmp": str(cramped.folder / "scratch")})
    inside("mkdir $(seq -f scratch/ballast%g 20)")
    job = cramped.submit(SIGN)
    eventually(lambda: job.events("requeued"))
    inside("rmdir scratch/ballast*")
    ran_once_each(cramped, [job])


@contextmanager
def few_descriptors(pid: int, spare: int) -> Iterator[None]:
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    taken = set(map(int, os.listdir(f"/proc/{pid}/fd")))
    limit = min(set(range(len(taken) + 1)) - taken) + spare
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("spare", [0, 3, 6])
def test_agent_without_descriptors_gives_jobs_back(tercet: Tercet, spare: int) -> None:
    tercet.expected_complaints += ["Too many open files"]
    tercet.up()
    agent = tercet.daemons()["node"]
    if spare < 2 and "libubsan" in Path(f"/proc/{agent}/maps").read_text():
        pytest.skip("UBSan needs a pipe to check a virtual call")
    with few_descriptors(agent, spare):
        jobs = [tercet.submit(SIGN) for _ in range(3)]
        eventually(lambda: "Too many open files" in logged(tercet, "node"))
    ran_once_each(tercet, jobs)


def test_broker_without_descriptors_keeps_callers_waiting(tercet: Tercet) -> None:
    tercet.up()
    pids = tercet.daemons()
    with few_descriptors(pids["broker"], 0):
        client = tercet.start("submit", "--", "sh", "-c", SIGN)
        eventually(lambda: "socket:" in subprocess.getoutput(f"ls -l /proc/{client.pid}/fd"))
        assert tercet.json("nodes")
    ran_once_each(tercet, [Job(tercet, finish(client)[0].strip())])
    assert tercet.daemons() == pids


def test_connections_cannot_take_a_daemons_last_descriptors(tercet: Tercet) -> None:
    tercet.up()
    pids = tercet.daemons()
    resource.prlimit(pids["site"], resource.RLIMIT_NOFILE, (128, 128))
    with ExitStack() as flood:
        folder = os.open(tercet.home / "run", os.O_PATH)
        flood.callback(os.close, folder)
        for _ in range(300):
            caller = flood.enter_context(socket.socket(socket.AF_UNIX))
            caller.connect(f"/proc/self/fd/{folder}/site.sock")
        assert caller.recv(1) == b""
        ran_once_each(tercet, [tercet.submit(SIGN)])
        assert len(os.listdir(f"/proc/{pids['site']}/fd")) < 128
    assert tercet.json("nodes") and tercet.daemons() == pids


@pytest.mark.parametrize("role", ROLES)
def test_stopped_daemon_holds_work_back_and_loses_none(tercet: Tercet, role: str) -> None:
    tercet.up()
    pid = tercet.daemons()[role]
    burst = Burst(tercet)
    with burst.running():
        burst.await_more(10)
        os.kill(pid, signal.SIGSTOP)
        try:
            if role == "broker":
                assert tercet.json("nodes")
            else:
                burst.await_more(30)
            if role == "site":
                assert "not answering" in finish(tercet.start("jobs"))[1]
        finally:
            os.kill(pid, signal.SIGCONT)
        burst.await_more(10)
    burst.ran_exactly_once()


@pytest.mark.slow
@pytest.mark.parametrize("role, peer", [("node", "site"), ("site", "broker"), ("broker", "site")])
def test_daemon_stopped_until_it_is_given_up_rejoins(tercet: Tercet, role: str, peer: str) -> None:
    tercet.up("--cpus 1")
    jobs = [tercet.submit(f"{until('go')}; {SIGN}"), tercet.submit(SIGN)]
    jobs[0].reaches(state="running")
    pid = tercet.daemons()[role]
    os.kill(pid, signal.SIGSTOP)
    try:
        tercet.write("go")
        eventually(lambda: logged(tercet, peer), lambda log: "out of reach" in log or "Lost" in log)
    finally:
        os.kill(pid, signal.SIGCONT)
    ran_once_each(tercet, jobs)


def test_client_that_never_reads_costs_bounded_memory_and_holds_nobody_up(tercet: Tercet) -> None:
    def broker_mib() -> float:
        return int(proc_file(broker, "statm").split()[1]) * resource.getpagesize() / 2**20

    tercet.up()
    broker = tercet.daemons()["broker"]
    finish(tercet.load("submit", "--count=500", "-H", "--", "echo", "x" * 2000))
    before = broker_mib()
    deaf = tercet.load("nag", "300")  # Its replies come to 400 MiB.
    try:
        eventually(
            lambda: tercet.json("diag")["broker"]["day"]["callers"],
            lambda loads: any(each["call"] == "jobs" and each["calls"] >= 300 for each in loads),
        )
        ran_once_each(tercet, [tercet.submit(SIGN)])
        # ASan keeps what is freed.
        assert broker_mib() - before < 60 or "asan" in proc_file(broker, "maps")
    finally:
        deaf.kill()
        deaf.communicate()


def test_submission_storm_is_slowed_to_the_limit_and_loses_nothing(tercet: Tercet) -> None:
    tercet.up(settings={"access.max_calls_per_second": "100"})
    storm = tercet.load("submit", "--count=1200", "-H", "--", "true")
    ids = finish(storm)[0].split()
    calls = {e["call"]: e["calls"] for e in tercet.json("diag")["broker"]["day"]["callers"]}
    assert calls["submit"] >= len(set(ids)) == 1200
    assert sorted(map(int, ids)) == [job["id"] for job in tercet.json("jobs")]
