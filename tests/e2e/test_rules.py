"""A centre's rules on real daemons, and in the simulator."""

import random
from datetime import datetime, timedelta, timezone
from typing import Any

import pytest

from harness import LINGER, ROOT, Tercet, eventually, finish, until
from processes import proc_file

SITES = ROOT / "examples/sites"


def up(tercet: Tercet, rules: str, cpus: int = 2) -> None:
    tercet.write("site.toml", f'site.policy = "easy"\nsite.kill_grace = "1s"\n{rules}')
    tercet.up(f"--config site.toml --cpus {cpus}")


def account(tercet: Tercet) -> Any:
    return tercet.json("accounts")["accounts"][0]


def test_jobs_are_routed_or_refused_with_the_line_at_fault(tercet: Tercet) -> None:
    tercet.up(f"--config {SITES}/kraken.toml --cpus 2")
    assert tercet.submit("true", "-H -t 13:00:00")["queue"] == "longsmall"
    assert tercet.submit("true", "-H").fields("queue", "time_limit") == ("small", 12 * 3600)
    assert tercet.submit("true", "-H -c 0").fields("queue", "qos") == ("dataxfer", "sizezero")

    tercet.write("job.sh", "#!/bin/sh\n#TERCET -p small\n#TERCET -t 13:00:00\n")
    error = tercet.error("submit", "job.sh", status=2)
    assert "job.sh:3: The queue small allows 12:00:00 at most" in error
    assert "Did you mean 'small'?" in tercet.error("submit", "-p", "smal", "job.sh", status=2)

    queues = tercet.json("queues")
    assert {queue["name"]: queue["waiting"] for queue in queues["queues"]}["longsmall"] == 1
    assert "At most 1600 cores for queue longsmall." in tercet("queues")


def test_queues_tells_groups_from_users(tercet: Tercet) -> None:
    up(tercet, 'queues.ops = { automatic = true, users = ["ann", "@forecast"] }')
    assert "only for user ann, group forecast" in tercet("queues")


def test_priority_decides_and_why_shows_it(tercet: Tercet) -> None:
    up(tercet, 'queues.batch.automatic = true\nqueues.urgent.priority = "2d"', cpus=1)
    blocker = tercet.occupy()
    tercet.submit("echo batch >> order")
    urgent = tercet.submit("echo urgent >> order", "-p urgent")

    why = tercet.json("why", urgent)
    assert (why["ahead"], why["priority_factors"]["queue"]) == (0, 2880)
    assert why["priority"] == pytest.approx(sum(why["priority_factors"].values()), abs=1e-3)
    assert "+2880.0  urgent" in tercet("why", urgent)
    tercet("cancel", blocker)
    eventually(lambda: tercet.read("order") == "urgent\nbatch\n")


def test_a_limit_holds_across_a_crash(tercet: Tercet) -> None:
    up(tercet, '[[limits]]\nper = "user"\nmax_running = 1')
    first = tercet.occupy()
    second = tercet.submit("true")
    tercet.kill("site")
    tercet.up()
    assert tercet.json("why", second)["cause"] == "limit"
    assert second["reason"] == "at the limit of 1 running job for each user"
    tercet("cancel", first)
    second.completes()


def test_a_job_is_charged_once_and_its_overdrawn_account_falls_to_windfall(tercet: Tercet) -> None:
    up(tercet, "accounts.lab.grants = [{core_hours = 1e-9}]")
    job = tercet.submit(until("go"), "-A lab -c 2")
    job.reaches(state="running")
    assert account(tercet)["charged"] == 0
    tercet.kill("site")
    tercet.write("go")
    tercet.up()
    shown = job.reaches(state="completed", windfall=False)
    held = 2 * (shown["end_time"] - shown["start_time"]) / 3600
    for _ in range(2):
        assert account(tercet)["charged"] == pytest.approx(held, abs=1e-6)
        tercet.kill("site", "broker")
        tercet.up()

    assert "overdrawn" in tercet("accounts")
    tercet.submit("true", "-A lab").reaches(state="completed", windfall=True)


def test_maintenance_keeps_out_long_jobs_until_it_is_called_off(tercet: Tercet) -> None:
    start = (datetime.now(timezone.utc) + timedelta(hours=1)).replace(microsecond=0)
    end = start + timedelta(hours=1)
    up(tercet, f"[reservations.work]\nfrom = {start.isoformat()}\nuntil = {end.isoformat()}")
    long = tercet.submit("true", "-t 61")
    tercet.submit("true", "-t 59").completes()
    why = tercet.json("why", long)
    assert why["cause"] == "set_aside"
    assert why["expected_start"] == pytest.approx(end.timestamp(), abs=1)
    [work] = tercet.json("reservations")
    assert (work["state"], work["cores"], work["start_time"]) == ("coming", 2, start.timestamp())
    assert "nobody" in tercet("reservations")

    (tercet.home / "tercet.toml").write_text('local.cpus = 2\nreservations.work.nodes = ["n1"]')
    assert "nodes that the site does not have: n1" in finish(tercet.start("reload"))[1]
    long.completes()


PREEMPTION = """
queues.urgent = {priority = "10d", preempts = true}
queues.pause = {preemptible = "suspend", automatic = true}
queues.again.preemptible = "requeue"
"""


def test_a_preempted_job_checkpoints_on_its_warning_and_goes_on_from_there(tercet: Tercet) -> None:
    up(tercet, PREEMPTION, cpus=1)
    tercet.write(
        "job.sh",
        f"""#!/bin/sh
        [ -e checkpoint ] && exec echo restarted from $(cat checkpoint)
        trap 'echo 42 > checkpoint; exit 1' USR1
        echo $$ > pid
        {LINGER} & wait""",
    )
    victim = tercet.submit_words("-p", "again", "--signal", "B:USR1@100", "job.sh")
    tercet.await_pid("pid")
    assert tercet.submit("cat checkpoint", "-p urgent").completes() == "42\n"
    assert victim.completes() == "restarted from 42\n"
    assert victim["earlier_attempts"][0]["reason"] == "requeued: preempted for job 2"
    assert len(victim.events("preempted")) == 1


def test_a_preempted_job_stands_still_and_resumes_by_itself(tercet: Tercet) -> None:
    up(tercet, PREEMPTION, cpus=1)
    victim = tercet.submit(f"echo $$ > pid; exec {LINGER}")
    pid = tercet.await_pid("pid")
    urgent = tercet.occupy("-p urgent")
    victim.reaches(state="suspended", reason=f"preempted for job {urgent}")
    assert "T (stopped)" in proc_file(pid, "status")
    tercet("cancel", urgent)
    victim.reaches(state="running", attempt=1)
    eventually(lambda: "T (stopped)" not in proc_file(pid, "status"))


def write_log(tercet: Tercet, rows: list[tuple[int, int, int, int]], processors: int) -> None:
    """A row is the time of submission, the run time, the cores and the group."""
    lines = (
        f"{number} {time} 0 {run} {cores} -1 -1 {cores} {run} -1 1 {group} {group} -1 -1 -1 -1 -1\n"
        for number, (time, run, cores, group) in enumerate(rows, 1)
    )
    tercet.write("log.swf", f"; MaxProcs: {processors}\n{''.join(lines)}")


@pytest.mark.parametrize("policy", ["easy", "coordinated"])
def test_saturated_accounts_end_near_their_targets(tercet: Tercet, policy: str) -> None:
    """Each asks for the whole machine, for 30 days."""
    dice = random.Random(6)
    rows = [
        (time, dice.randint(600, 28_800), dice.choice([1, 2, 4, 8, 16, 32]), group)
        for time in range(0, 30 * 86_400, 2400)
        for group in (1, 2)
    ]
    write_log(tercet, rows, processors=64)
    targets = 'accounts.1.fair_share = "80%"\naccounts.2.fair_share = "20%"'
    tercet.write("site.toml", f'site.policy = "{policy}"\n{targets}')
    tercet("simulate", "log.swf", "--config", "site.toml", "--schedule", "starts")

    used = {1: 0, 2: 0}
    for line in tercet.read("starts").splitlines():
        number, start = map(int, line.split())
        _, run, cores, group = rows[number - 1]
        used[group] += cores * max(0, min(start + run, 30 * 86_400) - start)
    assert sum(used.values()) > 0.9 * 64 * 30 * 86_400
    assert used[1] / sum(used.values()) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("mode, start", [("suspend", 0), ("requeue", 200)])
def test_a_replay_preempts(tercet: Tercet, mode: str, start: int) -> None:
    write_log(tercet, [(0, 1000, 4, 1), (100, 100, 4, 2), (150, 10, 4, 1)], processors=4)
    tercet.write(
        "site.toml",
        f"""site.policy = "easy"
        levels.low = {{automatic = true, preemptible = "{mode}"}}
        levels.high = {{automatic = true, users = ["2"], priority = "1d", preempts = true}}""",
    )
    tercet("simulate", "log.swf", "--config", "site.toml", "--schedule", "starts")
    last = 1100 if mode == "suspend" else 1200
    assert tercet.read("starts") == f"1\t{start}\n2\t100\n3\t{last}\n"
