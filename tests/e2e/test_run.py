"""`tercet run`: a job in the foreground, or a step inside a job."""

import json
import signal

import pytest

from harness import LINGER, ROLES, Job, Tercet, eventually, finish, until
from processes import is_alive, proc_file


@pytest.fixture(autouse=True)
def running(tercet: Tercet) -> None:
    tercet.up("--cpus 4")


def test_streams_and_exit_status_are_the_commands(tercet: Tercet) -> None:
    client = tercet.start("run", "--", "sh", "-c", "tr a-z A-Z; echo oops >&2; exit 42")
    output, errors = finish(client, status=42, stdin="hello\n")

    assert output == "HELLO\n" and errors.endswith("oops\n")
    Job(tercet, "1").reaches(state="failed", exit_code=42, output=None)
    assert list(tercet.folder.glob("*.out")) == []


def test_large_binary_input_passes_through(tercet: Tercet) -> None:
    data = "\0\udcff line\n" * 200_000
    assert tercet("run", "--", "cat", stdin=data) == data


def test_death_by_signal_is_reported_as_a_shell_does(tercet: Tercet) -> None:
    status = 128 + signal.SIGUSR1
    assert "SIGUSR1" in tercet.error("run", "--", "sh", "-c", "kill -USR1 $$", status=status)


def test_time_limit_is_explained(tercet: Tercet) -> None:
    status = 128 + signal.SIGTERM
    assert "time limit" in tercet.error("run", "-t", "1s", "--", *LINGER.split(), status=status)


def test_json_goes_to_standard_error(tercet: Tercet) -> None:
    output, errors = finish(tercet.start("run", "--json", "-J", "greet", "--", "echo", "hello"))
    job = json.loads(errors.splitlines()[-1])
    assert (output, job["name"], job["exit_code"]) == ("hello\n", "greet", 0)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupting_the_client_cancels_the_job(tercet: Tercet, interruption: int) -> None:
    client = tercet.start("run", "--", "sh", "-c", f"echo $$ >pid; exec {LINGER}")
    pid = tercet.await_pid("pid")

    client.send_signal(interruption)
    finish(client, status=128 + interruption)
    assert not is_alive(pid)
    Job(tercet, "1").reaches(state="cancelled")


def test_hangup_is_ignored_under_nohup(tercet: Tercet) -> None:
    tercet.wrapper = ["nohup"]
    client = tercet.start("run", "--", "sh", "-c", f"echo $$ >pid; {until('go')}")
    tercet.await_pid("pid")

    client.send_signal(signal.SIGHUP)
    eventually(lambda: "ShdPnd:\t0000000000000000" in proc_file(client.pid, "status"))
    tercet.write("go")
    finish(client)


def test_killing_the_client_cancels_the_job(tercet: Tercet) -> None:
    client = tercet.start("run", "--", "sh", "-c", f"echo $$ >pid; exec {LINGER}")
    pid = tercet.await_pid("pid")

    client.kill()
    finish(client, status=-signal.SIGKILL)
    Job(tercet, "1").reaches(state="cancelled")
    assert not is_alive(pid)


@pytest.mark.parametrize("sent, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_job_whose_client_left_the_queue_never_runs(tercet: Tercet, sent: int, status: int) -> None:
    blocker = tercet.occupy("-c 4")
    client = tercet.start("run", "--", "touch", "ran")
    eventually(lambda: len(tercet.json("jobs")) == 2)

    client.send_signal(sent)
    finish(client, status)
    tercet("cancel", blocker)
    Job(tercet, "2").reaches(state="cancelled")
    assert not (tercet.folder / "ran").exists()


def test_exit_status_arrives_with_all_daemons_dead(tercet: Tercet) -> None:
    client = tercet.start("run", "--", "sh", "-c", f"echo $$ >pid; {until('outage')}; exit 5")
    tercet.await_pid("pid")

    tercet.kill(*ROLES)
    tercet.write("outage")
    finish(client, status=5)


def test_several_tasks_form_one_mpi_world(tercet: Tercet) -> None:
    output = tercet("run", "-n", 2, "-c", 2, "--", "multizone", "--steps", 2, "--report-teams")

    assert "team rank=0 threads=2" in output and "team rank=1 threads=2" in output
    assert "ranks=2" in output and "verification: passed" in output


def test_step_runs_inside_its_job(tercet: Tercet) -> None:
    report = "sh -c 'echo $TERCET_JOB_ID $OMP_NUM_THREADS'"
    job = tercet.submit(
        f"""
        tercet run -- {report}
        tercet run -n 1 -c 4 -- {report}
        tercet run -n 1 -- sh -c 'exit 6' || echo status $?
        """,
        "-n 2 -c 2",
    )
    assert job.completes().splitlines() == ["1 2", "1 2", "1 4", "status 6"]
    assert len(tercet.json("jobs", "--all")) == 1


def test_step_cannot_outgrow_its_job(tercet: Tercet) -> None:
    job = tercet.submit("tercet run -n 3 -- true", "-n 2")
    job.reaches(state="failed", exit_code=2)
    assert "The step asks for 3 cores, but its job has 2." in job.output()


def test_step_may_use_all_of_a_malleable_job_and_no_more(tercet: Tercet) -> None:
    command = "for cores in 2 3; do tercet run -c $cores -- true 2>/dev/null; echo $?; done"
    assert tercet.submit(command, "-n 2 -c 2 --malleable").completes() == "0\n2\n"


@pytest.mark.parametrize("command", [["sh", "-c", "true; mpirun echo rank"], ["./ranks.sh"]])
def test_command_that_starts_its_own_ranks_runs_once(tercet: Tercet, command: list[str]) -> None:
    tercet.write("ranks.sh", "#!/bin/sh\nexec /usr/bin/mpirun echo rank\n").chmod(0o755)
    assert tercet("run", "-n", 2, "--", *command) == "rank\n" * 2


@pytest.mark.slow
def test_stopped_client_does_not_keep_cores_idle(tercet: Tercet) -> None:
    blocker = tercet.occupy("-c 4")
    client = tercet.start("run", "--", "touch", "ran")
    eventually(lambda: len(tercet.json("jobs")) == 2)

    client.send_signal(signal.SIGSTOP)
    tercet("cancel", blocker)
    Job(tercet, "2").reaches(state="cancelled")
    client.send_signal(signal.SIGCONT)
    assert "did not answer" in finish(client, status=1)[1]
    assert not (tercet.folder / "ran").exists()
