"""Jobs that span hosts, and `tercet run` from a login node."""

import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from cluster import USERS, Cluster
from harness import LINGER, ROOT, Tercet, eventually, finish, until
from solver import Solver

MPIS = {"openmpi": "mpirun", "mpich": "mpiexec.mpich"}


def build_world(mpi: str, folder: Path) -> Path:
    if not shutil.which(f"mpicc.{mpi}"):
        pytest.skip(f"needs {mpi}")
    program = folder / f"world-{mpi}"
    source = ROOT / "tests/e2e/programs/world.c"
    subprocess.run([f"mpicc.{mpi}", "-o", program, source], check=True)
    program.chmod(0o755)
    return program


def ranks_in(output: str) -> list[dict[str, str]]:
    lines = sorted(re.findall(r"^\d+ of .*", output, re.MULTILINE))
    assert [line.split()[:3] for line in lines] == [
        [str(rank), "of", str(len(lines))] for rank in range(len(lines))
    ], output
    return [dict(field.split("=") for field in line.split()[3:]) for line in lines]


def test_malleable_job_is_resized_on_each_of_three_hosts_and_verifies(cluster: Cluster) -> None:
    cluster.start(nodes=3)
    solver = Solver.submit(cluster.alice, "-N 3 -c 1-4 --malleable")
    for rank in range(3):
        solver.await_team(4, rank)
    assert solver["node_list"] == ["n1", "n2", "n3"]

    for rank, node in enumerate(solver["node_list"]):
        newcomer = cluster.bob.occupy(f"-c 3 -C {node}")
        solver.await_team(1, rank)
        cluster.bob("cancel", newcomer)
        solver.await_team(4, rank)
    shown = eventually(solver.show, lambda now: now["speedup"] and len(now["processes"]) == 3)
    assert [(each["rank"], each["node"]) for each in shown["processes"]] == [
        (0, "n1"),
        (1, "n2"),
        (2, "n3"),
    ]

    solver.verifies()
    assert {event.get("node") for event in solver.events("resized")} == {"n1", "n2", "n3"}
    cluster.require_nothing_left_of(solver)


def test_cancelled_job_leaves_nothing_on_any_host(cluster: Cluster) -> None:
    cluster.start(nodes=3)
    litter = f"mkdir -p $TMPDIR/a/b; chmod 0 $TMPDIR/a; (trap '' TERM; setsid {LINGER} &)"
    cluster.alice.write("rank.sh", f'{litter}; exec "$@"')
    solver = Solver.submit(cluster.alice, "-N 3 -c 1-2 --malleable", "mpirun sh rank.sh")
    for rank in range(3):
        solver.await_team(2, rank)
    assert all(LINGER in cluster.hosts[node].job_processes() for node in solver["node_list"])

    cluster.alice("cancel", solver)
    solver.reaches(state="cancelled")
    cluster.require_nothing_left_of(solver)


def test_job_across_hosts_outlives_their_agents_and_can_be_suspended(cluster: Cluster) -> None:
    cluster.start(nodes=2)
    solver = Solver.submit(cluster.alice, "-N 2 -c 1-4 --malleable")
    solver.await_team(4, 1)
    for name in ("n1", "n2"):
        cluster.hosts[name].root.kill("node")
        cluster.hosts[name].root("up")

    cluster.alice("suspend", solver)
    eventually(lambda: [cluster.node(name)["free_cores"] for name in ("n1", "n2")] == [4, 4])
    cluster.alice("resume", solver)
    cluster.alice("resize", solver, 2)
    solver.await_team(2, 1)
    solver.verifies()


@pytest.mark.parametrize("mpi", MPIS)
def test_plain_launcher_reaches_all_hosts_with_the_scripts_limits(
    cluster: Cluster, mpi: str
) -> None:
    world = build_world(mpi, cluster.folder)
    cluster.start(nodes=3)
    job = cluster.alice.submit(f"umask 027; ulimit -Sn 777; {MPIS[mpi]} {world}", "-N 3 -n 5")
    ranks = ranks_in(job.completes())
    assert [rank["host"] for rank in ranks] == ["n1", "n1", "n2", "n2", "n3"]
    for rank in ranks:
        assert (rank["umask"], rank["files"], rank["node"]) == ("027", "777", rank["host"])
        assert int(rank["uid"]) == USERS["alice"]
        assert Path(rank["tmp"]).parent == cluster.hosts[rank["host"]].tmp
    cluster.require_nothing_left_of(job)


@pytest.mark.parametrize("mpi", MPIS)
def test_run_makes_one_world_or_says_why_not(cluster: Cluster, mpi: str) -> None:
    world = build_world(mpi, cluster.folder)
    cluster.start(nodes=2)
    ranks = ranks_in(cluster.alice("run", "-n", 6, "--", world))
    assert [rank["host"] for rank in ranks] == ["n1"] * 3 + ["n2"] * 3

    [other] = set(MPIS) - {mpi}
    if shutil.which(MPIS[other]):
        hidden = cluster.alice.start("run", "-n", 2, "--mpi", other, "--", "env", world)
        output, errors = hidden.communicate()
        assert hidden.returncode != 0 and " of 1" not in output
        assert f"tercet run --mpi {mpi}" in errors


@pytest.mark.parametrize("mpi", MPIS)
def test_virtual_nodes_make_one_world_too(tercet: Tercet, mpi: str) -> None:
    world = build_world(mpi, tercet.folder)
    del tercet.environment["OMPI_MCA_btl"]
    tercet.environment["UCX_TLS"] = "sm,self"
    tercet.up("--nodes 2 --cpus 2")
    ranks = ranks_in(tercet("run", "-n", 4, "--", world))
    assert [rank["node"] for rank in ranks] == ["n01", "n01", "n02", "n02"]


def test_steps_spread_over_hosts_and_wait_for_cores(cluster: Cluster) -> None:
    cluster.start(nodes=2)
    step = f"tercet run -n 1 -- sh -c 'echo $TERCET_NODE >> started; {until('go')}'"
    job = cluster.alice.submit(f"for i in 1 2 3 4 5; do {step} & done; wait", "-N 2 -n 4")
    eventually(lambda: "waits for others" in job.output())
    eventually(lambda: sorted(cluster.alice.read("started").split()) == ["n1", "n1", "n2", "n2"])
    shown = eventually(
        lambda: job["processes"], lambda now: len({each["step"] for each in now}) == 4
    )
    assert len({(each["node"], *each["cpus"]) for each in shown}) == 4
    assert all(len(each["cpus"]) == 1 for each in shown)

    cluster.alice.write("go")
    job.completes()
    assert len(cluster.alice.read("started").split()) == 5


def test_step_is_shown_only_on_the_nodes_where_it_has_cores(tercet: Tercet) -> None:
    del tercet.environment["OMPI_MCA_btl"]
    # So that the remote shell stays on the first node for as long as the step lasts.
    tercet.environment["OMPI_MCA_orte_leave_session_attached"] = "1"
    tercet.up("--nodes 2 --cpus 1")
    step = f"tercet run -n 1 -- sh -c 'touch $TERCET_NODE; {until('go')}'"
    job = tercet.submit(f"{step} &\n{until('n01')}\n{step}", "-N 2 -n 2")
    # A node's last report may be from before a rank had joined its step, which reads as step 0.
    shown = eventually(
        lambda: [(each["step"], each["node"]) for each in job["processes"]],
        lambda now: {node for step, node in now if step > 0} == {"n01", "n02"},
    )
    assert shown == [(1, "n01"), (2, "n02")]


def test_step_leaves_the_folder_that_open_mpis_launchers_share(tercet: Tercet) -> None:
    del tercet.environment["OMPI_MCA_btl"]
    tercet.up("--nodes 2 --cpus 1")
    script = """for folder in $(tercet run -n 2 printenv OMPI_MCA_orte_top_session_dir); do
        test -d "$folder" && echo kept
    done"""
    assert tercet.submit(script, "-N 2 -n 2").completes().split() == ["kept", "kept"]


def test_step_is_laid_out_over_its_jobs_nodes(tercet: Tercet) -> None:
    del tercet.environment["OMPI_MCA_btl"]
    tercet.up("--nodes 3 --cpus 4")

    def nodes_of(job: str, *steps: str) -> list[str]:
        script = "".join(f"tercet run {step} printenv TERCET_NODE &\n" for step in steps)
        return sorted(tercet.submit(f"{script}wait", job).completes().split())

    assert nodes_of("-N 3 -n 12", "--ntasks-per-node 1") == ["n01", "n02", "n03"]
    assert nodes_of("-N 3 -c 4", "-n 4") == ["n01", "n01", "n02", "n02"]
    assert nodes_of("-N 1-3 -n 8", "-N 2 -n 2 -- mpirun") == ["n01", "n02"]


def test_mpi_program_that_was_taken_for_a_launcher_is_no_silent_singleton(tercet: Tercet) -> None:
    world = build_world("openmpi", tercet.folder)
    tercet.up("--cpus 2")
    assert len(ranks_in(tercet("run", "-n", 2, "--", world, "--launcher", "mpirun"))) == 2
    wrapper = tercet.write("wrapper.sh", f"echo no mpirun here > /dev/null; {world}")
    assert "tercet run --mpi openmpi" in tercet.error("run", "-n", 2, "sh", wrapper, status=1)
    assert len(ranks_in(tercet("run", "-n", 2, "--mpi", "openmpi", "sh", wrapper))) == 2
    launcher = tercet.write("launcher.sh", f"mpirun {world}")
    assert len(ranks_in(tercet("run", "-n", 2, "sh", launcher))) == 2
    assert tercet("run", "-n", 2, "--pty", "tty").count("/dev/pts/") == 1


def test_run_relays_streams_and_the_exit_status(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    data = os.urandom(3 << 20).hex()
    command = cluster.alice.start("run", "--", "sh", "-c", "cat; hostname >&2; exit 7")
    output, errors = finish(command, 7, data)
    assert output == data and errors.endswith("n1\n")
    assert "not found" in cluster.alice.error("run", "--", "./absent", status=2)

    cluster.alice.wrapper += ["sh", "-c", 'exec "$@" > /dev/full', "sh"]
    assert "No space left" in cluster.alice.error("run", "--", "seq", 10, status=1)


def test_run_passes_on_signals_and_takes_its_job_with_it(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    traps = "trap 'echo usr1' USR1; trap 'echo int; exit' INT"
    command = cluster.alice.start("run", "--", "sh", "-c", f"{traps}; echo ready; {until('never')}")
    assert command.stdout and command.stdout.readline() == "ready\n"
    command.send_signal(signal.SIGUSR1)
    assert command.stdout.readline() == "usr1\n"
    command.send_signal(signal.SIGINT)
    assert finish(command, 130)[0] == "int\n"

    command = cluster.alice.start("run", "--", "sh", "-c", f"echo ready; {LINGER}")
    assert command.stdout and command.stdout.readline() == "ready\n"
    command.kill()
    command.communicate()
    cluster.alice("wait", 2, status=1)
    assert cluster.hosts["n1"].job_processes() == []


def test_run_with_a_pty_gives_a_shell_its_terminal(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    alice = cluster.alice
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (31, 101))
    before = termios.tcgetattr(theirs)
    words = [*alice.wrapper, str(alice.build / "bin/tercet"), "run", "--pty", "--", "sh", "-i"]
    shell = subprocess.Popen(
        words, env=alice.environment, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.set_blocking(ours, False)
    screen = bytearray()

    def answers(keys: str, expected: str) -> None:
        def read_screen() -> bytes:
            try:
                screen.extend(os.read(ours, 4096))
            except BlockingIOError:
                pass
            return bytes(screen)

        screen.clear()
        os.write(ours, keys.encode())
        eventually(read_screen, lambda text: expected.encode() in text)

    try:
        answers("", "$ ")
        answers("stty size\r", "31 101")
        termios.tcsetwinsize(ours, (40, 90))
        shell.send_signal(signal.SIGWINCH)
        answers("until stty size | grep 4.; do sleep 0.05; done\r", "40 90")
        answers(f"sh -c 'echo $((6 * 7)); exec {LINGER}'\r", "42")
        answers("\x03", "$ ")
        answers("exit 5\r", "")
        assert shell.wait() == 5
        assert termios.tcgetattr(theirs) == before
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)
