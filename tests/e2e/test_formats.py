"""What any release has stored opens whole, and what a later one has is refused and left alone."""

import gzip
import json
import re
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from harness import ROOT, Job, Tercet

FIXTURES = sorted(path for path in (ROOT / "tests/fixtures").iterdir() if path.is_dir())


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    copy = Path(shutil.copytree(request.param, tmp_path / "stored"))
    for packed in copy.glob("backup/*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    return copy


def put_in_place(tercet: Tercet, stored: Path) -> None:
    """As a home that was left by that release."""
    spool = tercet.home / "state/node-n01"
    spool.mkdir(parents=True)
    for claim in stored.glob("*.claim"):
        shutil.copy(claim, spool)
    for store in stored.glob("backup/*.db"):
        shutil.copy(store, spool.parent)
    shutil.copy(stored / "tercet.toml", tercet.home)


def holds(now: Any, then: Any) -> bool:
    """A later release may say more."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return bool(now == then)


def require_jobs_as_they_were(tercet: Tercet, stored: Path) -> dict[str, Job]:
    then = json.loads((stored / "jobs.json").read_text())
    now = {job["id"]: job for job in tercet.json("jobs", "--all")}
    for job in then:
        job.pop("advice", None)
        assert job["state"] == "running" or holds(now[job["id"]], job), (now[job["id"]], job)
    return {job["name"]: Job(tercet, str(job["id"])) for job in then}


def test_home_of_a_release_opens_whole_and_goes_on(tercet: Tercet, stored: Path) -> None:
    put_in_place(tercet, stored)
    tercet.up()
    jobs = require_jobs_as_they_were(tercet, stored)
    assert holds(tercet.json("accounts"), json.loads((stored / "accounts.json").read_text()))
    jobs["running"].reaches(state="failed", exit_code=7)

    def first_job_in(trace: str) -> list[tuple[str, dict[str, str]]]:
        return [
            (part.tag, part.attrib)
            for part in ElementTree.fromstring(trace).findall("job")[0].iter()
        ]

    then = first_job_in((stored / "trace.xml").read_text())
    assert "thread" in dict(then) and holds(
        list(map(list, first_job_in(tercet("trace")))), list(map(list, then))
    )

    tercet("release", jobs["held"])
    jobs["held"].reaches(state="failed", exit_code=5)
    jobs["dependant"].completes()
    tercet("wait", tercet("submit", "--workflow", stored / "workflow.toml").strip())


def test_backup_of_a_release_restores(tercet: Tercet, stored: Path) -> None:
    tercet("restore", "--run-waiting", stored / "backup")
    tercet.up()
    require_jobs_as_they_were(tercet, stored)


@pytest.mark.parametrize("to", ["paraver", "perfetto", "html"])
def test_trace_of_a_release_converts(tercet: Tercet, stored: Path, to: str) -> None:
    tercet("trace", "--from", stored / "trace.xml", "--format", to, "-o", "out")
    assert any("timeout" in path.read_text() for path in tercet.folder.glob("out*"))


def make_newer(path: Path) -> None:
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as store:
            store.execute("PRAGMA user_version = 999")
    elif path.suffix == ".claim":
        claim = bytearray(path.read_bytes())
        struct.pack_into("I", claim, 4, 999)
        path.write_bytes(claim)
    else:
        text = path.read_text().replace("version = 1", "version = 999")
        path.write_text(text.replace(' version="1"', ' version="999"'))


@pytest.mark.parametrize(
    "file, command",
    [
        ("home/state/broker.db", "up"),
        ("home/state/site.db", "up"),
        ("home/state/node-n01/*.claim", "up"),
        ("home/tercet.toml", "up"),
        ("stored/backup/site.db", "restore stored/backup"),
        ("stored/workflow.toml", "submit --workflow stored/workflow.toml"),
        ("stored/trace.xml", "trace --from stored/trace.xml --format html -o out"),
    ],
)
def test_newer_version_is_refused_and_left_as_it_is(
    tercet: Tercet, stored: Path, file: str, command: str
) -> None:
    tercet.expected_complaints += ["version", "newer", "Upgrade"]
    put_in_place(tercet, stored)
    [path] = tercet.folder.glob(file)
    make_newer(path)
    before = path.read_bytes()
    refusal = tercet.start(*command.split())
    assert re.search("[Uu]pgrade|with a newer Tercet", refusal.communicate()[1])
    assert refusal.returncode != 0
    assert path.read_bytes() == before
    path.unlink()
