"""Jobs at a broker whose sites are installations of their own."""

import os
import signal
import threading
from collections.abc import Callable
from xml.etree import ElementTree

import pytest

from grid import ME, Grid
from harness import Job, Tercet, eventually, until
from slurm import Slurm
from solver import Solver

Install = Callable[..., Tercet]


@pytest.fixture
def grid(install: Install) -> Grid:
    return Grid(install)


def test_one_broker_runs_jobs_on_two_tercet_sites_and_on_slurm(slurm: Slurm) -> None:
    slurm.start(cores=2)
    grid = Grid(slurm.install)
    grid.member("north")
    grid.member("south")
    grid.member("peer", '[batch]\nsystem = "slurm"\npoll_interval = "1s"', cpus=None)
    broker = grid.broker

    script = f"echo $$ > pid-$TERCET_JOB_ID; {until('stop')}; echo $TERCET_JOB_ID"
    jobs = []
    for _ in range(3):
        jobs.append(broker.submit(script, "-c 2"))
        jobs[-1].reaches(state="running")
    assert sorted(job["site"] for job in jobs) == ["north", "peer", "south"]

    for job in jobs:
        site, batch_id = job.fields("site", "batch_id")
        assert broker.json("show", "--batch-id", batch_id, "--site", site)["id"] == job.id
        if site == "peer":
            assert slurm("squeue", "--noheader", "--format=%i").split() == [str(batch_id)]
            continue
        eventually(lambda: job["processes"])
        assert broker.json("show", "--pid", broker.await_pid(f"pid-{job}"))["id"] == job.id
    broker.write("stop")
    broker("wait", "--all")
    assert [job.output() for job in jobs] == [f"{job}\n" for job in jobs]


@pytest.mark.parametrize("poor, good", [("north", "south"), ("south", "north")])
def test_measured_speedup_alone_changes_the_choice_of_site(
    grid: Grid, poor: str, good: str
) -> None:
    solvers = []
    for name, serial, low, high in (poor, 0.9, 0.2, 0.4), (good, 0, 0.8, 1.1):
        grid.member(name, cpus=4)
        command = f"multizone --serial {serial} --region-us 4000 --until stop-$TERCET_JOB_ID"
        job = grid.broker.submit(command, f"-c 1-4 --malleable --site {name}")
        solvers.append(Solver(grid.broker, job.name))
        eventually(lambda: grid.site(name)["efficiency"] or 0, lambda it: low <= it <= high)

    newcomer = grid.broker.submit("echo $OMP_NUM_THREADS", "-c 1-4")
    assert (newcomer.completes(), newcomer["site"]) == ("3\n", poor)
    for solver in solvers:
        solver.verifies()


def test_a_whole_site_job_starts_under_an_endless_stream_of_small_ones(grid: Grid) -> None:
    grid.member("large", cpus=4)
    grid.member("small")
    broker = grid.broker
    stop = threading.Event()

    def stream() -> None:
        """Keeps more waiting than the grid has cores, each of a length of its own."""
        for round in range(2000):
            if stop.is_set():
                return
            if len(broker.json("jobs")) < 48:
                command = f"sleep 0.$((TERCET_JOB_ID % 4 + 2)){round % 10}"
                broker.submit(command, "-t 0:30 -a 1-16")

    feeder = threading.Thread(target=stream)
    feeder.start()
    try:
        eventually(
            lambda: grid.site("large"), lambda site: site["pending"] and not site["free_cores"]
        )
        whole = broker.submit("true", "-c 4 -t 0:30")
        whole.completes()
        assert feeder.is_alive()
    finally:
        stop.set()
        feeder.join()
    started = whole["start_time"]
    later = [job for job in broker.json("jobs", "--all") if job["id"] > whole.id]
    assert whole["site"] == "large"
    assert any(job["submit_time"] < started for job in later)
    broker("cancel", *{job["array_id"] for job in broker.json("jobs")}, whole)


def test_a_site_that_is_cut_off_runs_on_and_catches_up(grid: Grid) -> None:
    north, broker = grid.member("north"), grid.broker
    running = broker.submit(f"{until('go')}; exit 3", "-c 2")
    queued = broker.submit("echo once >> ran", "-c 2")
    running.reaches(state="running")
    Job(north, queued.name).reaches(state="pending")

    broker.kill("broker")
    north.write("go")
    local = north.submit("sleep 0.1")
    assert local.id == 10**10 + 1
    local.completes()
    Job(north, queued.name).completes()

    broker.up()
    running.reaches(state="failed", exit_code=3)
    queued.reaches(state="completed")
    assert broker.read("ran") == "once\n"
    for _ in range(2):
        eventually(lambda: broker.json("report")["jobs"] == 3)
        assert broker.json("report")["core_hours"] == pytest.approx(
            north.json("report")["core_hours"]
        )
        broker.kill("broker")
        north.kill("broker")
        north.up()
        broker.up()
    assert f"{ME}@north" in broker("report")
    assert "no job" in broker.error("show", local, status=2)


def test_jobs_and_orders_wait_for_a_site_that_hangs(grid: Grid) -> None:
    north, broker = grid.member("north"), grid.broker
    grid.member("south")
    doomed = broker.occupy("--site north")
    door = north.daemons()["broker"]
    os.kill(door, signal.SIGSTOP)
    try:
        broker("cancel", doomed)
        pinned = broker.submit("true", "--site north")
        free = broker.submit("true")
        free.reaches(state="completed", site="south")
        assert broker.json("why", pinned)["cause"] == "site_down"
    finally:
        os.kill(door, signal.SIGCONT)
    doomed.reaches(state="cancelled")
    pinned.reaches(state="completed", site="north")


def test_a_waiting_job_moves_to_a_site_that_has_come_free(grid: Grid) -> None:
    sites = {name: grid.member(name) for name in ("north", "south")}
    broker = grid.broker
    first = broker.submit("true")
    first.completes()
    blockers = {name: site.occupy("-c 2") for name, site in sites.items()}
    job = broker.submit("echo $TERCET_JOB_ID >> ran", f"-c 2 -d afterok:{first}")
    stays = broker.submit("true", f"-c 2 --site {job['site']}")
    [(left, _), (other, _)] = sorted(sites.items(), key=lambda site: site[0] != job["site"])

    sites[other]("cancel", blockers[other])
    job.reaches(state="completed", site=other)
    assert broker.read("ran") == f"{job}\n"
    assert f"sooner than at {left}" in broker("why", job)
    Job(sites[left], job.name).reaches(state="cancelled", reason="moved to another site")
    assert stays.fields("state", "site") == ("pending", left)


def test_each_site_applies_its_own_rules_and_says_why_not(grid: Grid) -> None:
    grid.member("north", 'queues.brief.max_time = "10m"')
    grid.member("south", users=f"{ME} = false")
    broker = grid.broker

    job = broker.submit("true")
    job.reaches(state="completed", site="north", queue="brief", time_limit=600)
    refusal = broker.error("submit", "-t", "20", "--", "true", status=2)
    assert "north: The queue brief allows 10:00 at most" in refusal
    assert f"south: The site does not take jobs from {ME}" in refusal
    assert "Choose one of: north, south." in broker.error(
        "submit", "--site", "east", "--", "true", status=2
    )
    assert "tercet submit" in broker.error("run", "--", "true", status=2)
    assert broker.submit("true").id == job.id + 1


def test_a_job_that_a_filter_refuses_goes_on_to_the_next_site(grid: Grid) -> None:
    broker = grid.broker
    script = broker.write("filter", "#!/bin/sh\necho Not today. >&2\nexit 1\n")
    script.chmod(0o755)
    grid.member("picky", f'site.filter = "{script}"')
    plain = grid.member("plain")
    blocker = plain.occupy("-c 2")

    pinned = broker.submit("true", "--site picky")
    assert "Not today." in pinned.reaches(state="failed")["reason"]
    job = broker.submit("true")
    job.reaches(site="plain", state="pending")
    assert "site picky refused it" in broker("why", job)
    plain("cancel", blocker)
    job.completes()


def test_no_job_moves_to_a_filter_that_might_refuse_it(grid: Grid) -> None:
    broker = grid.broker
    sites = {"north": grid.member("north"), "south": grid.member("south")}
    blockers = {name: site.occupy("-c 2") for name, site in sites.items()}
    job = broker.submit("true")
    grid.member("picky", 'site.filter = "/bin/false"')

    [other] = set(sites) - {job["site"]}
    sites[other]("cancel", blockers[other])
    job.reaches(state="completed", site=other)
    [picky] = [line for line in broker("why", job).splitlines() if "picky" in line]
    assert "only new jobs" in picky


def test_a_filter_that_fails_once_costs_no_job(grid: Grid) -> None:
    folder = grid.broker.folder
    script = grid.broker.write("filter", f"#!/bin/sh\nmkdir {folder}/tried && kill -9 $$\nexit 0\n")
    script.chmod(0o755)
    grid.member("north", f'site.filter = "{script}"').expected_complaints.append("was killed")
    grid.broker.submit("true").completes()


def test_a_job_for_a_site_that_is_down_goes_to_one_that_turns_up(grid: Grid) -> None:
    broker = grid.broker
    sites = {"north": grid.member("north"), "south": grid.member("south")}
    for site in sites.values():
        site("down")
    broker.kill("broker")
    broker.up()
    jobs = [broker.submit("echo $TERCET_JOB_ID >> ran") for _ in sites]
    assert {job["site"] for job in jobs} == set(sites)

    sites["north"].up()
    broker("wait", *jobs)
    sites["south"].up()
    broker.submit("true", "--site south").completes()
    assert len(sites["south"].json("jobs", "--all")) == 1
    assert sorted(broker.read("ran").split()) == [job.name for job in jobs]


def test_only_a_sites_operator_releases_what_they_held(grid: Grid) -> None:
    north, broker = grid.member("north"), grid.broker
    job = broker.submit("true", "-H")
    Job(north, job.name).reaches(state="held")
    north("hold", job)
    assert "operator of its site" in broker.error("release", job, status=1)
    north("release", job)
    job.completes()


def test_a_member_can_go_over_to_another_broker(grid: Grid, install: Install) -> None:
    north = grid.member("north")
    grid.broker.submit("true").completes()
    north("down")
    other = Grid(lambda home: install(home=f"other-{home}"))
    other.join(north, "north", "local.cpus = 2")
    eventually(lambda: other.site("north")["cores"])
    job = other.broker.submit("echo new")
    assert (job.id, job.completes()) == (2, "new\n")


def test_orders_updates_and_dependencies_reach_across_sites(grid: Grid) -> None:
    north, broker = grid.member("north"), grid.broker
    grid.member("south")
    first = broker.submit("echo first >> order", "--site north -H")
    second = broker.submit("echo second >> order", f"--site south -a 1-2 -d afterok:{first}")
    broker("update", first, "-J", "renamed", "-t", "5")
    assert first.fields("name", "time_limit") == ("renamed", 300)
    assert "grid's broker" in north.error("update", first, "-t", "6", status=2)
    assert "is held" in broker.error("resume", first, status=1)
    assert broker.json("why", second)["cause"] == "dependency"

    broker("release", first)
    broker("wait", second)
    assert broker.read("order") == "first\nsecond\nsecond\n"
    trace = ElementTree.fromstring(broker("trace", first, "--site", "north"))
    assert [job.get("grid_id") for job in trace.iter("job")] == [first.name]
    assert "own operators" in broker.error("drain", "--site", "north", "n01", status=1)


def test_an_installation_with_a_history_joins_and_keeps_it(grid: Grid, install: Install) -> None:
    old = install(home="old")
    old.up()
    old("wait", old.submit("true", "-a 1-5"))
    running = old.occupy()
    old("down")

    grid.join(old, "north")
    eventually(lambda: grid.site("north")["cores"])
    job = grid.broker.submit("true")
    assert job.id == running.id + 1
    job.completes()
    assert running["state"] == "running"
    assert old.submit("true", f"-d afterok:{job}").completes() == ""


def test_two_sites_cannot_have_one_number(grid: Grid, install: Install) -> None:
    grid.member("north")
    south = install(home="south")
    key = south("keygen").strip()
    assert "north has number 1" in grid.broker.error(
        "enrol", "--role", "site", "--number", "1", "south", key, status=2
    )
    south.expected_complaints.append("has this site as number 2, but grid.number is 1")
    grid.join(south, "south", off_by=-1)
    assert grid.site("south")["state"] != "up"
    assert "grid.number is 1" in south.read("south/log/broker.log")


def test_a_revoked_site_is_shut_out_and_can_come_back(grid: Grid) -> None:
    north, broker = grid.member("north"), grid.broker
    job = broker.occupy()
    assert "site 'south'" in broker.error("revoke", "--role", "site", "north", "south", status=2)
    broker("revoke", "--role", "site", "north")
    assert "was revoked" in job.reaches(state="failed")["reason"]
    assert "no site" in broker.error("submit", "--", "true", status=2)
    broker("cancel", job)
    north("cancel", job)

    another = ["enrol", "--role", "site", "--number", "1", "south", "a" * 64]
    assert "belongs to another key" in broker.error(*another, status=2)
    assert "number = 1" in broker("enrol", "--role", "site", "north", north("keygen").strip())
    north.kill("broker")
    north.up()
    eventually(lambda: job["state"] == "cancelled")
    broker.submit("true").completes()
