"""Each stated bound is refused clearly, and what is kept stays bounded."""

import sqlite3
from contextlib import closing

import pytest

from harness import Tercet, eventually, finish


def test_script_beyond_the_bound_is_refused(tercet: Tercet) -> None:
    tercet.up()
    tercet.write("large.sh", "#!/bin/sh\n" + "#" * (64 << 20))
    assert "64 MiB" in tercet.error("submit", "large.sh", status=2)
    assert tercet.json("jobs", "--all") == []


def test_environment_beyond_the_bound_is_refused(tercet: Tercet) -> None:
    tercet.up()
    tercet.write("many.sh", "#!/bin/sh\n#TERCET --export=ALL,A=" + "x" * (4 << 20) + "\n")
    assert "4 MiB" in tercet.error("submit", "many.sh", status=2)


def test_array_at_the_bound_is_taken_and_beyond_it_refused(tercet: Tercet) -> None:
    tercet.up()
    tercet("cancel", tercet.submit("true", "-H -a 1-10000000"))
    assert "10" in tercet.error("submit", "-a", "0-10000000", "--", "true", status=2)


def test_submissions_beyond_the_bound_wait_for_others_to_end(tercet: Tercet) -> None:
    tercet.up(settings={"access.max_submissions": "2"})
    tercet.submit("true").completes()
    array, _ = tercet.submit("true", "-H -a 1-50"), tercet.submit("true", "-H")
    assert "access.max_submissions" in tercet.error("submit", "--", "true", status=1)
    tercet.kill("broker")
    tercet("up")
    assert "2 submissions" in tercet.error("submit", "--", "true", status=1)
    tercet("cancel", array)
    tercet.submit("true").completes()


def test_command_beyond_the_rate_says_so_and_waits_its_turn(tercet: Tercet) -> None:
    tercet.up(settings={"access.max_calls_per_second": "1"})
    notice = eventually(lambda: finish(tercet.start("jobs"))[1])
    assert "Waiting" in notice and "access.max_calls_per_second" in notice
    tercet.json("diag")


@pytest.mark.parametrize("kind", ["job", "workflow"])
def test_old_history_is_pruned_from_every_table(tercet: Tercet, kind: str) -> None:
    def rows(role: str) -> dict[str, int]:
        with closing(sqlite3.connect(tercet.home / f"state/{role}.db")) as store:
            tables = store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
            return {t: store.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for (t,) in tables}

    tercet.up(settings={"history.max_age": "1s"})
    waiting = tercet.submit("true", "-H")
    tercet.write("flow.toml", '[[steps]]\nname = "a"\ncommand = "true"\n')
    words = ("--workflow", "flow.toml") if kind == "workflow" else ("-a", "1-3", "--", "true")
    for number in range(3):
        tercet.environment["NUMBER"] = str(number)
        old = tercet("submit", *words).strip()
        tercet.start("wait", old).communicate()
    last = tercet.submit("true")
    last.completes()

    ids = [waiting.id, last.id]
    eventually(lambda: [job["id"] for job in tercet.json("jobs", "--all")], ids.__eq__)
    assert "pruned" in tercet.error("show", old, status=2)
    eventually(lambda: rows("broker"), lambda counts: max(counts.values()) == 2)
    kept = "submissions", "jobs", "contents", "holdings"
    eventually(lambda: rows("site"), lambda counts: {counts[table] for table in kept} == {2})
    assert tercet("trace").count("<job ") == 2
    tercet("release", waiting)
    tercet("wait", waiting)
