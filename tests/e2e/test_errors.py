"""An error names the place, the cause and the remedy, and changes nothing."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pytest

from harness import Tercet


@pytest.mark.parametrize(
    "directive, cause, remedy",
    [
        ("-c 64", "64 cores a task were asked for, but the largest node (n01) has 4", "Lower -c"),
        ("-n 5", "5 cores (5 tasks of 1) were asked for", "Lower -n to 4"),
        ("--mem 9G", "memory was asked for, but the largest node (n01)", "Lower --mem to 8192M"),
        ("-N 2", "needs 2 nodes", "Lower -N"),
        ("--maleable", "--maleable", "--malleable"),
    ],
)
def test_bad_directive_is_refused_with_its_line(
    tercet: Tercet, directive: str, cause: str, remedy: str
) -> None:
    tercet.up("--cpus 4", {"local.memory": "8G"})
    tercet.write("job.sh", f"#!/bin/sh\n#TERCET -J big\n#TERCET {directive}\ntrue\n")

    error = tercet.error("submit", "job.sh", status=2)
    assert error.startswith("tercet: job.sh:3: ")
    assert cause in error and remedy in error
    assert tercet.json("jobs", "--all") == []


@pytest.mark.parametrize(
    "command, culprit",
    [
        ("submit -- no-such-program", "no-such-program"),
        ("run -- no-such-program", "no-such-program"),
        ("run -n 2 -- no-such-program", "no-such-program"),
        ("submit no-such-script.sh", "no-such-script.sh"),
        ("submit /bin/true", "tercet submit -- /bin/true"),
        ("submit -D no-such-folder -- true", "no-such-folder"),
        ("submit --frobnicate -- true", "--frobnicate"),
        ("submit -c 64 -- true", "64 cores"),
        ("submit -c 4-2 -- true", "4-2"),
        ("submit -n 0 -- true", "'0'"),
        ("submit -t soon -- true", "soon"),
        ("submit --mem lots -- true", "lots"),
        ("submit -a 5-1 -- true", "5-1"),
        ("submit --site elsewhere -- true", "elsewhere"),
        ("submit -c", "-c"),
        ("sumbit", "submit"),
        ("up --policy random", "fifo, easy"),
        ("trace --format csv", "csv"),
        ("show banana", "banana"),
        *((f"{verb} 99", "99") for verb in "show logs wait cancel hold release trace".split()),
    ],
)
def test_wrong_input_exits_with_2_and_is_named(tercet: Tercet, command: str, culprit: str) -> None:
    tercet.up("--cpus 2")
    assert culprit in tercet.error(*command.split(), status=2)
    assert tercet.json("jobs", "--all") == []


@pytest.mark.parametrize("command", ["status", "jobs", "nodes", "submit -- true", "run -- true"])
def test_command_without_daemons_says_how_to_start_them(tercet: Tercet, command: str) -> None:
    assert "tercet up" in tercet.error(*command.split(), status=1)


def test_missing_interpreter_is_refused_with_its_line(tercet: Tercet) -> None:
    tercet.up()
    tercet.write("job.sh", "#!/no/such/shell\ntrue\n")

    error = tercet.error("submit", "job.sh", status=2)
    assert "job.sh:1: " in error and "/no/such/shell" in error


def test_program_that_vanishes_before_the_start_fails_its_job(tercet: Tercet) -> None:
    tercet.up()
    program = tercet.write("app", "#!/bin/sh\n")
    program.chmod(0o755)
    job = tercet.submit_words("-H", "--", "./app")
    program.unlink()
    tercet("release", job)

    assert "./app" in job.reaches(state="failed", exit_code=127)["reason"]
    assert "./app" in tercet("logs", job)


def test_output_that_cannot_be_written_fails_only_its_job(tercet: Tercet) -> None:
    tercet.up()
    tercet.write("file")
    job = tercet.submit("true", "-o file/out")

    assert "file/out" in job.reaches(state="failed")["reason"]
    tercet.submit("true").completes()


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('[site]\npolcy = "fifo"\n', "site.policy"),
        ('[site]\npolicy = "random"\n', "fifo, easy"),
        ("[site]\nkill_grace = 30\n", "needs a number and a unit"),
        ("[site]\npolicy = fifo\n", "TOML"),
    ],
    ids=["key", "value", "unit", "syntax"],
)
def test_bad_configuration_loses_nothing(tercet: Tercet, text: str, complaint: str) -> None:
    tercet.up("--cpus 3")
    job = tercet.submit("true", "-H")
    tercet("down")
    saved = (tercet.home / "tercet.toml").read_text()
    tercet.write("bad.toml", text)

    error = tercet.error("up", "--config", "bad.toml", status=2)
    assert "bad.toml:2: " in error and complaint in error
    assert (tercet.home / "tercet.toml").read_text() == saved

    tercet.up()
    assert (job["state"], tercet.node()["cores"]) == ("held", 3)


def test_settings_cannot_change_under_running_daemons_or_jobs(tercet: Tercet) -> None:
    tercet.up("--cpus 2")
    job = tercet.occupy()
    assert "tercet down" in tercet.error("up", "--cpus", 4, status=1)
    tercet("down")
    assert "hold jobs" in tercet.error("up", "--cpus", 4, status=1)

    tercet.up()
    assert (job["state"], tercet.node()["cores"]) == ("running", 2)


def overwrite_header(store: Path) -> None:
    store.write_bytes(b"?" * 100 + store.read_bytes()[100:])


def overwrite_tables(store: Path) -> None:
    """Spare the first page, which has the header and the schema."""
    contents = store.read_bytes()
    store.write_bytes(contents[:4096].ljust(len(contents), b"?"))


def cut_in_half(store: Path) -> None:
    store.write_bytes(store.read_bytes()[: store.stat().st_size // 2])


def make_newer(store: Path) -> None:
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize("role", ["broker", "site"])
@pytest.mark.parametrize(
    "harm, remedy",
    [
        (overwrite_header, "tercet restore"),
        (overwrite_tables, "tercet restore"),
        (cut_in_half, "tercet restore"),
        (make_newer, "Upgrade Tercet"),
    ],
)
def test_unusable_store_is_refused_and_left_untouched(
    tercet: Tercet, role: str, harm: Callable[[Path], None], remedy: str
) -> None:
    tercet.expected_complaints += [rf"{role}\.db", remedy]
    tercet.up()
    job = tercet.submit("true", "-H")
    job.reaches(state="held")
    tercet("down")
    store = tercet.home / f"state/{role}.db"
    sound = store.read_bytes()
    harm(store)
    harmed = store.read_bytes()

    error = tercet.error("up", status=1)
    assert store.read_bytes() == harmed
    assert str(store) in error and remedy in error

    store.write_bytes(sound)
    tercet.up()
    tercet("release", job)
    job.completes()


def test_stores_from_different_times_are_refused(tercet: Tercet) -> None:
    tercet.expected_complaints += ["do not belong together", "tercet restore"]
    tercet.up()
    tercet.submit("true").completes()
    tercet("down")
    (tercet.home / "state/broker.db").unlink()

    assert "do not belong together" in tercet.error("up", status=1)
