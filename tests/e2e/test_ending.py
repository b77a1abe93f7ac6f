"""However a job ends, all of its processes end with it, and not before their time."""

import os
import signal

import pytest

from harness import LINGER, Job, Tercet, eventually, until
from processes import is_alive, status_of
from solver import Solver

SHORT_GRACE = {"site.kill_grace": "1s"}

# Each child writes its pid to a file of its name, once it is as hard to end as it can be.
CHILDREN = ["plain", "session", "orphan", "deaf", "stopped", "bare"]
UNRULY_FAMILY = f"""
    sh -c 'echo $$ >plain; exec {LINGER}' &
    setsid sh -c 'echo $$ >session; exec {LINGER}' &
    setsid sh -c "sh -c 'echo \\$\\$ >orphan; exec {LINGER}' &"
    setsid sh -c 'trap "" TERM HUP; echo $$ >deaf; exec {LINGER}' &
    setsid sh -c 'echo $$ >stopped; kill -STOP $$; exec {LINGER}' &
    (env -i setsid sh -c 'echo $$ >bare; exec {LINGER}' &)
"""


def await_family(tercet: Tercet) -> dict[str, int]:
    family = {name: tercet.await_pid(name) for name in CHILDREN}
    eventually(lambda: status_of(family["stopped"])["State"].startswith("T"))
    return family


def survivors(family: dict[str, int]) -> list[str]:
    return [name for name, pid in family.items() if is_alive(pid)]


def start_endable(tercet: Tercet, command: str) -> Job:
    """A job with a limit of one second, stretched to minutes until `end` gives it all its cores."""
    tercet.up("--cpus 256", SHORT_GRACE)
    job = tercet.submit(command, "-H -t 1s -c 256 --malleable")
    tercet("resize", job, 1)
    tercet("release", job)
    return job


def end(job: Job, state: str) -> None:
    if state == "cancelled":
        job.tercet("cancel", job)
    else:
        job.tercet("resize", job, 256)
    job.reaches(state=state)


each_ending = pytest.mark.parametrize("state", ["cancelled", "timeout"])


@each_ending
def test_no_process_outlives_its_job(tercet: Tercet, state: str) -> None:
    job = start_endable(tercet, UNRULY_FAMILY + LINGER)
    family = await_family(tercet)

    end(job, state)
    assert survivors(family) == []
    assert tercet.node()["free_cores"] == 256


def test_job_that_exits_takes_its_leftovers_along(tercet: Tercet) -> None:
    tercet.up(settings=SHORT_GRACE)
    job = tercet.submit(UNRULY_FAMILY + until("leave"))
    family = await_family(tercet)

    tercet.write("leave")
    job.completes()
    assert survivors(family) == []


def test_no_process_outlives_a_killed_shepherd(tercet: Tercet) -> None:
    tercet.up(settings=SHORT_GRACE)
    job = tercet.submit(UNRULY_FAMILY + LINGER)
    family = await_family(tercet)

    os.kill(job.shepherd(), signal.SIGKILL)
    job.reaches(state="failed")
    eventually(lambda: survivors(family), lambda names: not names)


@each_ending
def test_sigkill_follows_sigterm_after_the_grace(tercet: Tercet, state: str) -> None:
    job = start_endable(tercet, f"trap '' TERM; echo $$ >pid; exec {LINGER}")
    tercet.await_pid("pid")

    end(job, state)
    assert job["signal"] == signal.SIGKILL
    if state == "cancelled":
        told_at = float(job.events("cancel_requested")[0].attrib["time"])
    else:
        told_at = job["deadline"]
    assert job["end_time"] - told_at >= 0.99


def test_every_process_gets_sigterm_and_may_clean_up(tercet: Tercet) -> None:
    tercet.up(settings={"site.kill_grace": "10m"})
    tercet.write(
        "tidy.sh",
        f"""
        trap 'echo $1 >>tidied; exit' TERM
        echo $$ >$1
        [ $1 != stopped ] || kill -STOP $$
        {until('never')}
        """,
    )
    job = tercet.submit("setsid sh tidy.sh session & sh tidy.sh stopped & exec sh tidy.sh first")
    _, _, stopped = map(tercet.await_pid, ["first", "session", "stopped"])
    eventually(lambda: status_of(stopped)["State"].startswith("T"))

    tercet("cancel", job)
    job.reaches(state="cancelled")
    assert sorted(tercet.read("tidied").split()) == ["first", "session", "stopped"]


def test_time_limit_begins_with_sigterm(tercet: Tercet) -> None:
    tercet.up(settings={"site.kill_grace": "10m"})
    job = tercet.submit(f"exec {LINGER}", "-t 1s")

    ended = job.reaches(state="timeout", signal=signal.SIGTERM, time_limit=1)
    assert ended["end_time"] >= ended["deadline"] - 0.01
    assert "time limit" in tercet.error("wait", job, status=1)


def test_cancel_ends_all_ranks(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    solver = Solver.submit(tercet, "-n 2")
    ranks = eventually(lambda: solver["processes"], lambda processes: len(processes) == 2)

    tercet("cancel", solver)
    solver.reaches(state="cancelled")
    assert not any(is_alive(rank["pid"]) for rank in ranks)


def test_deadline_stretches_pro_rata_while_the_limit_stays(tercet: Tercet) -> None:
    tercet.up("--cpus 4")
    job = tercet.occupy("-c 4 --malleable -t 1h")
    start, on_four = job.fields("start_time", "deadline")

    def last_resize() -> float:
        return float(job.events("resized")[-1].attrib["time"])

    # A minute is far more than any launch takes, and far less than any wrong ratio would give.
    assert on_four == pytest.approx(start + 3600, abs=60)
    newcomer = tercet.occupy("-c 3")
    on_one = job["deadline"]
    assert on_one - last_resize() == pytest.approx(4 * (on_four - last_resize()), abs=60)

    tercet("cancel", newcomer)
    job.await_cores(4)
    assert job["deadline"] - last_resize() == pytest.approx((on_one - last_resize()) / 4, abs=60)
    assert job["time_limit"] == 3600


def test_moldable_job_on_half_its_cores_gets_twice_the_time(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    start, deadline, limit = tercet.occupy("-c 1-4 -t 1h").fields(
        "start_time", "deadline", "time_limit"
    )
    assert (deadline - start, limit) == (pytest.approx(7200, abs=60), 3600)


def test_shrunk_job_outlives_its_unstretched_limit(tercet: Tercet) -> None:
    stretched = start_endable(tercet, f"exec {LINGER}")
    stretched.reaches(state="running")

    tercet.submit(f"exec {LINGER}", "-t 1s").reaches(state="timeout")
    assert stretched.fields("state", "time_limit") == ("running", 1)
