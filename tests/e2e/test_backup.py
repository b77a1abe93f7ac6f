"""A backup taken while jobs run brings an installation back, and runs nothing twice."""

import json
import shutil
from collections import Counter
from collections.abc import Callable

import pytest

from burst import Burst
from harness import Job, Tercet, eventually, until


def test_backups_taken_under_load_are_whole(tercet: Tercet, install: Callable[..., Tercet]) -> None:
    tercet.up()
    burst = Burst(tercet)
    known = []
    with burst.running():
        for number in range(4):
            burst.await_more(10)
            known.append({job for job, _ in burst.acknowledged})
            tercet("backup", f"backup{number}")
    burst.ran_exactly_once()

    for number, acknowledged in enumerate(known):
        spare = install(home=f"spare{number}")
        spare("restore", f"backup{number}")
        spare.up()
        jobs = eventually(
            lambda: spare.json("jobs", "--all"),
            lambda jobs: all(job["state"] not in ("pending", "running") for job in jobs),
        )
        assert acknowledged <= {job["id"] for job in jobs}
        assert spare.submit("true").id > max(burst.acknowledged)[0]
    assert set(Counter(tercet.read("ledger").split()).values()) == {1}


def test_restore_holds_what_may_have_run_and_reuses_no_id(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    old = tercet.submit("exit 3")
    old.reaches(state="failed")
    first = tercet.submit(until("go"))
    first.reaches(state="running")
    second = tercet.submit("echo ran >>ledger")
    tercet("backup", "backup")
    tercet.write("go")
    second.completes()
    later = tercet.submit("true")
    later.completes()

    assert "tercet down" in tercet.error("restore", "backup", status=1)
    tercet("down")
    restored = tercet.json("restore", "backup")
    assert (restored["held"], restored["next_id"]) == (1, later.id + 1)
    assert len(list(tercet.home.glob("state/replaced-*/broker.db"))) == 1
    tercet.up()

    assert old.fields("state", "exit_code") == ("failed", 3)
    assert "may have run" in second.reaches(state="held")["reason"]
    first.reaches(state="failed")
    assert tercet.read("ledger") == "ran\n"
    assert tercet.submit("true").id == later.id + 1
    tercet("release", second)
    second.completes()


def test_restore_holds_a_workflow_until_it_is_released(tercet: Tercet) -> None:
    tercet.up()
    first = tercet.submit(until("go"))
    first.reaches(state="running")
    tercet.write("flow.toml", '[[steps]]\nname = "a"\ncommand = "echo ran >>ledger"\n')
    flow = tercet.submit_words("--workflow", "flow.toml", "-d", f"afterany:{first}")
    tercet("backup", "backup")
    tercet.write("go")
    tercet("wait", flow)
    tercet("down")
    tercet("restore", "backup")
    tercet.up()

    first.reaches(state="failed")
    flow.reaches(state="held")
    assert tercet.read("ledger") == "ran\n"
    tercet("release", flow)
    tercet("wait", flow)


def test_restore_holds_jobs_that_the_site_had_yet_to_get(tercet: Tercet) -> None:
    tercet.up()
    tercet.kill("site")
    job = tercet.submit("true")
    tercet("backup", "backup")
    tercet("down")
    assert tercet.json("restore", "backup")["held"] == 1
    tercet.up()
    job.reaches(state="held")


def test_restore_mends_a_damaged_store_while_a_job_runs_on(tercet: Tercet) -> None:
    tercet.expected_complaints += [r"broker\.db", "tercet restore"]
    tercet.up("--cpus 1")
    running = tercet.submit(f"{until('go')}; exit 7")
    running.reaches(state="running")
    waiting = tercet.submit("true")
    tercet("backup", "backup")
    tercet("down")
    (tercet.home / "state/broker.db").write_bytes(b"?" * 8192)
    assert "tercet restore" in tercet.error("up", status=1)
    assert "damaged" in tercet.error("backup", "useless", status=1)
    assert not (tercet.folder / "useless").exists()

    tercet("down")
    assert tercet.json("restore", "--run-waiting", "backup")["held"] == 0
    tercet.up()
    tercet.write("go")
    running.reaches(state="failed", exit_code=7)
    waiting.completes()
    assert tercet.submit("true").id > 100_000_000


def spoil_store(tercet: Tercet) -> None:
    store = tercet.folder / "backup/site.db"
    store.write_bytes(store.read_bytes()[:8192].ljust(store.stat().st_size, b"?"))


def misstate(**fields: object) -> Callable[[Tercet], object]:
    def harm(tercet: Tercet) -> None:
        manifest = json.loads(tercet.read("backup/backup.json"))
        tercet.write("backup/backup.json", json.dumps({**manifest, **fields}))

    return harm


@pytest.mark.parametrize(
    "harm, status, complaint",
    [
        (spoil_store, 1, "damaged"),
        (misstate(version=2), 2, "Upgrade Tercet"),
        (lambda tercet: tercet.write("backup/backup.json", "[1"), 2, "damaged"),
        (misstate(sites=[]), 2, "other sites"),
        (misstate(sites=["other"]), 2, "other sites"),
        (misstate(time=1_800_000_000_000), 2, "damaged"),
        (lambda tercet: (tercet.folder / "backup/tercet.toml").unlink(), 2, "tercet.toml"),
        (lambda tercet: (tercet.folder / "backup/site.db").unlink(), 1, "site.db"),
        (lambda tercet: shutil.rmtree(tercet.folder / "backup"), 2, "not a whole backup"),
    ],
)
def test_bad_backup_is_refused_and_changes_nothing(
    tercet: Tercet, harm: Callable[[Tercet], object], status: int, complaint: str
) -> None:
    tercet.up()
    tercet("backup", "backup")
    assert "exists already" in tercet.error("backup", "backup", status=2)
    assert (tercet.folder / "backup").stat().st_mode & 0o077 == 0
    job: Job = tercet.submit("true", "-H")
    tercet("down")
    harm(tercet)
    assert complaint in tercet.error("restore", "backup", status=status)
    tercet.up()
    assert job["state"] == "held"
