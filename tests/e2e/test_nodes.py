"""What a node offers and enforces: devices, threads, memory, steps and its own scripts."""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import LINGER, Tercet, eventually, finish, needs_two_cores, until
from solver import Solver


def script(tercet: Tercet, name: str, text: str) -> str:
    path = tercet.write(name, f"#!/bin/sh\ncd {tercet.folder}\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_devices_are_given_once_and_hidden_from_other_jobs(tercet: Tercet) -> None:
    tercet.environment["CUDA_VISIBLE_DEVICES"] = "7"
    tercet.up("--cpus 4", {"node.gres": "gpu:a100:3", "node.features": "ib"})
    show = f'echo "[$CUDA_VISIBLE_DEVICES]"; {until("go")}'
    jobs = [
        tercet.submit(show, options) for options in ("--gres gpu:a100:2", "--gres gpu -C ib", "")
    ]
    late = tercet.submit(show, "--gres gpu:3")
    eventually(lambda: [job.output() for job in jobs] == ["[0,1]\n", "[2]\n", "[]\n"])
    assert tercet.json("why", late)["cause"] == "devices"
    assert (tercet.node()["free_gres"], jobs[1].allocation()["gres"]) == ({"gpu": 0}, {"gpu": [2]})

    tercet.write("go")
    assert late.completes() == "[0,1,2]\n"
    assert "No node has gpu:4" in tercet.error("submit", "--gres=gpu:4", "--", "true", status=2)
    assert "The features are: ib" in tercet.error("submit", "-C", "opa", "--", "true", status=2)


def test_teams_use_the_threads_a_core_that_were_asked_for(tercet: Tercet) -> None:
    tercet.up(settings={"local.topology": "package:1 core:3 pu:2"})
    assert (
        tercet("run", "-c", 2, "--threads-per-core", 2, "--", "printenv", "OMP_NUM_THREADS")
        == "4\n"
    )
    solver = Solver.submit(tercet, "-c 3 --malleable --threads-per-core 2", launcher="")
    solver.await_team(6)
    tercet.occupy("-c 2")
    solver.await_team(2)
    solver.verifies()


def test_exclusive_job_has_the_whole_node(tercet: Tercet) -> None:
    tercet.up("--cpus 4")
    job = tercet.submit(f"echo $OMP_NUM_THREADS; {until('go')}", "--exclusive -n 2 --mem 1G")
    job.reaches(state="running", cpus_per_task_max=2)
    other = tercet.submit("true")
    other.reaches(reason="waiting for 1 core")
    tercet.write("go")
    assert job.completes() == "2\n"
    other.completes()


def test_job_over_its_memory_ends_with_that_reason(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    hog = "import os, time; data = b'x' * (120 << 20); {}; time.sleep(600)"
    forks = "os.fork(); os.fork(); open('forked', 'w').write('yes')"
    sharing = tercet.submit_words("--mem", "300M", "--", sys.executable, "-c", hog.format(forks))
    eventually(lambda: tercet.read("forked"))
    greedy = tercet.submit_words("--mem", "60M", "--", sys.executable, "-c", hog.format("pass"))
    greedy.reaches(state="failed", reason="used more than its 60M of memory")
    assert (sharing["state"], tercet.node()["confinement"]) == ("running", "affinity")


def kernel_compares_processes() -> bool:
    kcmp = {"x86_64": 312, "aarch64": 272}.get(os.uname().machine)
    return bool(kcmp) and ctypes.CDLL(None).syscall(kcmp, os.getpid(), os.getpid(), 1, 0, 0) == 0


@pytest.mark.skipif(not kernel_compares_processes(), reason="kcmp is refused here")
def test_memory_of_a_process_that_is_starting_another_counts_once(tercet: Tercet) -> None:
    # Until the pipe has a writer, the child stays in its parent's memory, short of its exec.
    os.mkfifo(tercet.folder / "pipe")
    tercet.write(
        "spawn.py",
        "import os\n"
        "data = b'x' * (100 << 20)\n"
        "open('pid', 'w').write(str(os.getpid()))\n"
        "stall = (os.POSIX_SPAWN_OPEN, 0, 'pipe', os.O_RDONLY, 0)\n"
        "os.posix_spawn('/bin/true', ['true'], {}, file_actions=[stall])\n",
    )
    tercet.up("--cpus 1")
    job = tercet.submit_words("--mem", "180M", "--", sys.executable, "spawn.py")
    eventually(lambda: tercet.read("pid"))
    eventually(lambda: subprocess.call(["pgrep", "-P", tercet.read("pid")]) == 0)
    # A new agent looks at every job before it joins the site.
    tercet.kill("node")
    tercet.up()
    with open(tercet.folder / "pipe", "r+b", buffering=0):
        job.completes()
    assert 100 <= job["peak_memory_mb"] < 180


def test_each_job_has_its_own_tmpdir_unless_it_names_one(tercet: Tercet) -> None:
    tercet.up()
    folders = {
        tercet("run", "--", "sh", "-c", "touch $TMPDIR/file; echo $TMPDIR") for _ in range(2)
    }
    assert len(folders) == 2 and not any(Path(folder.strip()).exists() for folder in folders)
    assert tercet("run", "--export=ALL,TMPDIR=/var/tmp", "--", "printenv", "TMPDIR") == "/var/tmp\n"


@needs_two_cores
def test_concurrent_steps_are_bound_to_disjoint_cores(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    note_mask = "grep allowed_list /proc/self/status | head -1 >> masks"
    step = f"tercet run -n 1 -- sh -c '{note_mask}; {until('go')}'"
    job = tercet.submit(f"{step} & {step} & {step} & wait", "-n 2")
    eventually(lambda: "waits for others" in job.output())
    masks = eventually(lambda: tercet.read("masks").splitlines(), lambda lines: len(lines) >= 2)
    assert len(masks) == len(set(masks)) == 2
    tercet.write("go")
    job.completes()
    assert len(tercet.read("masks").splitlines()) == 3


def test_steps_of_a_malleable_job_are_resized_within_their_portions(tercet: Tercet) -> None:
    tercet.up("--cpus 8")
    step = "tercet run -n 1 -- multizone --until stop"
    job = tercet.submit(f"{step} & {step} && wait $!", "-n 2 -c 1-4 --malleable")

    def await_teams(threads: int) -> None:
        shown = eventually(
            lambda: job["processes"], lambda now: [each["threads"] for each in now] == [threads] * 2
        )
        assert [each["step"] for each in shown] == [1, 2]
        assert not set(shown[0]["cpus"]) & set(shown[1]["cpus"])

    await_teams(4)
    tercet.occupy("-c 4")
    await_teams(2)
    tercet.write("stop")
    assert job.completes().count("verification: passed") == 2


def test_run_passes_on_a_signal(tercet: Tercet) -> None:
    tercet.up()
    command = tercet.start(
        "run", "--", "sh", "-c", f"trap 'exit 9' USR2; echo ready; {until('never')}"
    )
    assert command.stdout and command.stdout.readline() == "ready\n"
    command.send_signal(signal.SIGUSR2)
    finish(command, 9)
    assert tercet("run", "--pty", "--", "tty").startswith("/dev/pts/")


def test_requeue_starts_a_job_again_and_keeps_its_output(tercet: Tercet) -> None:
    tercet.up()
    job = tercet.submit(f"echo $TERCET_ATTEMPT; test $TERCET_ATTEMPT = 2 || {LINGER}")
    eventually(job.output)
    tercet("requeue", job)
    assert job.completes() == "1\n2\n"
    assert [each["reason"] for each in job["earlier_attempts"]] == ["requeued by its owner"]
    assert len(job.events("requeued")) == 1


def test_prolog_and_epilog_surround_a_job_and_drain_a_node_that_fails_them(tercet: Tercet) -> None:
    tercet.environment["OF_THE_USER"] = "leaked"
    note = "echo {} $TERCET_JOB_ID $TERCET_NODE $OF_THE_USER >> log"
    fail = "! test -e {}-$TERCET_NODE || {{ echo disk is full; exit 3; }}"
    scripts = {
        f"node.{name}": script(tercet, name, f"{note.format(name)}; {fail.format(name)}")
        for name in ("prolog", "epilog")
    }
    tercet.up("--nodes 2 --cpus 1", scripts)
    tercet.submit("echo job >> log").completes()
    assert tercet.read("log").splitlines() == ["prolog 1 n01", "job", "epilog 1 n01"]

    tercet.write("prolog-n01")
    tercet.write("epilog-n02")
    assert tercet.submit("echo $TERCET_NODE").completes() == "n02\n"
    assert [(node["state"], node["reason"]) for node in tercet.json("nodes")] == [
        ("drained", f"with job 2, the {name} exited with status 3: disk is full")
        for name in ("prolog", "epilog")
    ]


def test_health_check_that_hangs_drains_its_node(tercet: Tercet) -> None:
    check = script(tercet, "check", f"! test -e sick || {LINGER}")
    timing = {"node.health_interval": "1s", "node.script_timeout": "3s"}
    tercet.up(settings={"node.health_check": check, **timing})
    job = tercet.occupy()
    tercet.write("sick")
    node = eventually(tercet.node, lambda now: now["state"] == "draining")
    assert (node["reason"], job["state"]) == ("the health check took over 3 s", "running")
