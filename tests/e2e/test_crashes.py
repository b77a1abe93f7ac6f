"""No job, order or exit status is lost with a daemon, and none happens twice."""

import os
import random
import signal

import pytest

from burst import Burst
from harness import LINGER, ROLES, Tercet, await_death, eventually, finish, until
from processes import is_alive
from solver import Solver

each_victim = pytest.mark.parametrize(
    "victims", [*((role,) for role in ROLES), ROLES], ids="+".join
)
each_order = pytest.mark.parametrize("order, state", [("cancel", "cancelled"), ("hold", "held")])


@each_victim
def test_burst_of_submissions_runs_exactly_once(tercet: Tercet, victims: tuple[str, ...]) -> None:
    tercet.up("--cpus 4")
    burst = Burst(tercet)
    with burst.running():
        for _ in range(3):
            burst.await_more(15)
            tercet.kill(*victims)
            tercet.up()
        burst.await_more(15)
    burst.ran_exactly_once()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_random_kills_lose_nothing(tercet: Tercet, seed: int) -> None:
    chance = random.Random(seed)
    tercet.up("--nodes 2 --cpus 3")
    burst = Burst(tercet)
    with burst.running():
        for _ in range(60):
            burst.await_more(chance.randrange(20))
            victims = chance.sample(ROLES, chance.randint(1, len(ROLES)))
            tercet.kill(*victims)
            if "broker" not in victims:
                burst.await_more(chance.randrange(10))
            tercet.up()
    burst.ran_exactly_once()


@each_victim
def test_jobs_end_with_their_true_status_during_and_after_an_outage(
    tercet: Tercet, victims: tuple[str, ...]
) -> None:
    tercet.up("--cpus 3")
    sign = "echo $TERCET_JOB_ID >>ledger"
    exits = tercet.submit(f"{sign}; echo $$ >exits; {until('outage')}; exit 7")
    crashes = tercet.submit(f"{sign}; echo $$ >crashes; {until('outage')}; kill -USR1 $$")
    outlasts = tercet.submit(f"{sign}; echo $$ >outlasts; {until('revival')}; exit 9")
    waits = tercet.submit(sign)
    *enders, survivor = map(tercet.await_pid, ["exits", "crashes", "outlasts"])

    tercet.kill(*victims)
    tercet.write("outage")
    await_death(*enders)
    tercet.up()

    exits.reaches(state="failed", exit_code=7)
    crashes.reaches(state="failed", exit_code=128 + signal.SIGUSR1, signal=signal.SIGUSR1)
    waits.completes()
    assert outlasts["state"] == "running" and is_alive(survivor)
    tercet.write("revival")
    outlasts.reaches(state="failed", exit_code=9, attempt=1)
    assert sorted(tercet.read("ledger").split()) == ["1", "2", "3", "4"]


@pytest.mark.parametrize("rules", ["", "[[limits]]\nper = 'user'\nmax_running = 1\n"])
def test_new_site_takes_up_a_long_queue_as_it_stood(tercet: Tercet, rules: str) -> None:
    tercet.write("settings.toml", rules)
    tercet.up("--cpus 2 --policy fifo --config settings.toml")
    blocker = tercet.occupy("-c 2")
    later = tercet.submit("true", "--begin now+1hour")
    array = tercet.submit("mkdir lock && rmdir lock", "-a 1-600%2 -o /dev/null")
    tercet("hold", *(array.task(index) for index in range(1, 600, 2)))
    tercet("update", array, "--throttle", 1)
    tercet.kill("site")
    tercet("up")

    tercet("cancel", blocker)
    tercet("wait", *(array.task(index) for index in range(2, 601, 2)))
    assert later["state"] == "pending"
    assert array.task(599)["state"] == "held"


def test_up_revives_only_the_dead(tercet: Tercet) -> None:
    tercet.up()
    before = tercet.daemons()
    tercet.kill("site")
    assert tercet.json("status")["down"] == [{"role": "site", "name": "local", "pid": None}]

    tercet.up()
    after = tercet.daemons()
    assert [role for role in ROLES if after[role] != before[role]] == ["site"]


def test_ids_are_never_reused(tercet: Tercet) -> None:
    tercet.up()
    array = tercet.submit("true", "-H -a 1-10")
    tercet.kill(*ROLES)
    tercet.up()
    assert tercet.submit("true", "-H").id == array.id + 10

    tercet("cancel", array, array.id + 10)
    tercet("down")
    tercet.up()
    assert tercet.submit("true").id == array.id + 11


def test_site_works_through_its_queue_without_the_broker(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    tercet.submit(until("outage"))
    second = tercet.submit("touch ran")
    second.reaches(reason="waiting for 1 core")

    tercet.kill("broker")
    tercet.write("outage")
    eventually((tercet.folder / "ran").exists)
    tercet.up()
    second.completes()


def test_time_limit_holds_while_all_daemons_are_down(tercet: Tercet) -> None:
    tercet.up()
    job = tercet.submit(f"exec {LINGER}", "-t 2s")
    [process] = eventually(lambda: job["processes"])

    tercet.kill(*ROLES)
    await_death(process["pid"])
    tercet.up()
    ended = job.reaches(state="timeout")
    assert ended["end_time"] >= ended["deadline"] - 0.01


def test_new_agent_adopts_and_resizes_a_malleable_job(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    solver = Solver.submit(tercet, "-c 2 --malleable")
    solver.await_team(2)
    tercet.kill("node")
    tercet.up()

    newcomer = tercet.occupy()
    solver.await_team(1)
    assert solver.cpus().isdisjoint(newcomer.cpus())
    tercet.kill(*ROLES)
    tercet.up()

    tercet("cancel", newcomer)
    solver.await_team(2)
    solver.verifies()
    assert [team.threads for team in solver.changes_of_size()] == [2, 1, 2]


def test_orders_given_while_the_site_is_down_take_effect(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    running = tercet.occupy()
    to_hold = tercet.submit("echo held >>ledger")
    tercet.kill("site")

    to_cancel = tercet.submit("echo cancelled >>ledger")
    last = tercet.submit("echo last >>ledger")
    verdicts = tercet.json("hold", to_hold) + tercet.json("cancel", to_cancel, running)
    assert [verdict["result"] for verdict in verdicts] == ["deferred"] * 3
    tercet.kill("broker")
    tercet.up()

    last.completes()
    states = [job["state"] for job in (running, to_hold, to_cancel)]
    assert states == ["cancelled", "held", "cancelled"]
    assert tercet.read("ledger") == "last\n"


@each_order
def test_job_stopped_while_the_site_is_down_never_starts(
    tercet: Tercet, order: str, state: str
) -> None:
    tercet.up("--cpus 1")
    tercet.kill("site")
    job = tercet.submit("echo ran >ledger")
    tercet(order, job)
    tercet.up()

    tercet.submit("true").completes()
    assert (job["state"], tercet.read("ledger")) == (state, "")


@each_order
def test_order_reaches_a_revived_site_before_its_queue_moves(
    tercet: Tercet, order: str, state: str
) -> None:
    tercet.up("--cpus 1")
    # The broker and the agent race to reach the new site, so one round proves little.
    for attempt in range(5):
        tercet.submit(f"echo $$ >pid-{attempt}; {until(f'outage-{attempt}')}")
        job = tercet.submit("echo ran >ledger")
        job.reaches(reason="waiting for 1 core")
        blocker = tercet.await_pid(f"pid-{attempt}")

        tercet.kill("site", "node")
        tercet(order, job)
        tercet.kill("broker")
        tercet.write(f"outage-{attempt}")
        await_death(blocker)
        tercet.up()

        tercet.submit("true").completes()
        assert (job["state"], tercet.read("ledger")) == (state, "")


def test_cancel_while_the_agent_is_down_takes_effect(tercet: Tercet) -> None:
    tercet.up()
    job = tercet.occupy()
    tercet.kill("node")
    tercet("cancel", job)
    tercet.up()
    job.reaches(state="cancelled")


def test_follower_outlasts_the_broker(tercet: Tercet) -> None:
    tercet.up()
    job = tercet.submit(f"echo started; {until('revival')}")
    follower = tercet.start("logs", "-f", job)
    assert follower.stdout and follower.stdout.readline() == "started\n"

    tercet.kill("broker")
    tercet.up()
    tercet.write("revival")
    finish(follower)


@pytest.mark.parametrize("with_agent", [False, True], ids=["alone", "with its agent"])
def test_killed_shepherd_fails_its_job_and_frees_the_core(tercet: Tercet, with_agent: bool) -> None:
    tercet.up("--cpus 1")
    job = tercet.submit(f"echo ran >>ledger; setsid {LINGER} & echo $! >pid; wait")
    child = tercet.await_pid("pid")
    shepherd = job.shepherd()

    if with_agent:
        tercet.kill("node")
    os.kill(shepherd, signal.SIGKILL)
    tercet.up()

    job.reaches(state="failed", reason="its shepherd was killed")
    await_death(child)
    tercet.submit("true").completes()
    assert tercet.read("ledger") == "ran\n"


def test_down_leaves_jobs_running_and_queued(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    running = tercet.submit(f"echo $$ >pid; {until('revival')}")
    pending = tercet.submit("true")
    pid = tercet.await_pid("pid")
    daemons = tercet.daemons().values()

    assert "Still running: 1 job" in tercet("down")
    assert is_alive(pid) and not any(map(is_alive, daemons))

    tercet.up()
    assert (running["state"], pending["state"]) == ("running", "pending")
    tercet.write("revival")
    tercet("wait", running, pending)


@pytest.mark.parametrize("victims", [(), ("site",), ROLES], ids=["none", "site", "all"])
def test_down_kill_jobs_ends_the_running_and_keeps_the_pending(
    tercet: Tercet, victims: tuple[str, ...]
) -> None:
    tercet.up("--cpus 1")
    running = tercet.submit(f"echo $$ >pid; exec {LINGER}")
    pending = tercet.submit("echo ran >>ledger")
    pid = tercet.await_pid("pid")
    tercet.kill(*victims)

    tercet("down", "--kill-jobs")
    assert not is_alive(pid)
    assert tercet.read("ledger") == ""

    tercet.up()
    running.reaches(state="cancelled")
    pending.completes()
