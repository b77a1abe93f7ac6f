"""A private installation of Tercet, driven through its command line as a user drives it.

Nothing is inherited from the environment, so the tests behave alike inside a job and outside.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

import pytest

from processes import is_alive, parent_of, proc_file, real_core_count

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TERCET_BUILD", ROOT / "build")).resolve()
ROLES = ("broker", "site", "node")

# Seconds. Only a failing test waits this long, so it can suit the slowest machine.
PATIENCE = int(os.environ.get("TERCET_PATIENCE", 60))

# Runs until it is ended, yet does not stay for ever if pytest itself is killed.
LINGER = "sleep 600"

SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")

needs_two_cores = pytest.mark.skipif(real_core_count() < 2, reason="needs two real cores")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

Value = TypeVar("Value")
Word = object  # Anything that prints as a word of a command: text, a number, a path or a job.


def eventually(probe: Callable[[], Value], holds: Callable[[Value], object] = bool) -> Value:
    """Return the first answer of `probe` that `holds`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + PATIENCE
    while not holds(answer := probe()):
        if time.monotonic() > deadline:
            pytest.fail(f"After {PATIENCE} s, the answer is still {answer!r}")
        time.sleep(0.02)
    return answer


def until(file: str) -> str:
    """A shell command that waits for a test to create a file."""
    return f"until [ -e {file} ]; do sleep 0.05; done"


@dataclass
class Tercet:
    folder: Path  # Where commands and jobs run.
    home: Path
    build: Path = BUILD
    wrapper: list[str] = field(default_factory=list)  # Goes before `tercet`, as taskset does.
    expected_complaints: list[str] = field(default_factory=list)  # In the daemons' logs.

    def __post_init__(self) -> None:
        self.environment = {
            "PATH": f"{self.build}/bin:{self.build}/examples:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.folder),
            "TERCET_HOME": str(self.home),
            # Open MPI stays off the network, and a killed rank's files go with the test's.
            "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_btl_vader_backing_directory": str(self.folder),
            "TMPDIR": str(self.folder),
        }

    def __call__(self, *words: Word, status: int = 0, stdin: str = "") -> str:
        """Run a command that must exit with `status`, and return its standard output."""
        __tracebackhide__ = True
        return finish(self.start(*words), status, stdin)[0]

    def error(self, *words: Word, status: int) -> str:
        """Run a command that must print nothing but an error, and return that."""
        __tracebackhide__ = True
        output, errors = finish(self.start(*words), status)
        assert output == ""
        return errors

    def json(self, command: str, *words: Word, status: int = 0) -> Any:
        __tracebackhide__ = True
        return json.loads(self(command, "--json", *words, status=status))

    def start(self, *words: Word) -> "subprocess.Popen[str]":
        return self._spawn(self.build / "bin/tercet", *words)

    def load(self, *words: Word) -> "subprocess.Popen[str]":
        """Start the load generator."""
        return self._spawn(BUILD / "tests/load/tercet-load", *words)

    def _spawn(self, *words: Word) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [*self.wrapper, *map(str, words)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        )

    def up(self, options: str = "", settings: Mapping[str, str] = {}) -> None:
        if settings:
            lines = (f'{key} = "{value}"\n' for key, value in settings.items())
            self.write("settings.toml", "".join(lines))
            options += " --config settings.toml"
        self("up", *shlex.split(options))

    def daemons(self) -> dict[str, int]:
        return {daemon["role"]: daemon["pid"] for daemon in self.json("status")["daemons"]}

    def kill(self, *roles: str) -> None:
        """SIGKILL the daemons that have these roles, and see them die."""
        pids = [each["pid"] for each in self.json("status")["daemons"] if each["role"] in roles]
        assert len(pids) >= len(roles)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        await_death(*pids)

    def submit(self, command: str, options: str = "") -> "Job":
        return self.submit_words(*shlex.split(options), "--", "sh", "-c", command)

    def submit_words(self, *words: Word) -> "Job":
        return Job(self, self("submit", *words).strip())

    def occupy(self, options: str = "") -> "Job":
        """Start a job that holds its cores until it is cancelled."""
        job = self.submit(f"exec {LINGER}", options)
        job.reaches(state="running")
        return job

    def node(self) -> Any:
        [node] = self.json("nodes")
        return node

    def write(self, name: str, text: str = "") -> Path:
        path = self.folder / name
        path.write_bytes(os.fsencode(text))
        return path

    def read(self, name: str) -> str:
        """Empty if no job has written the file yet."""
        path = self.folder / name
        return os.fsdecode(path.read_bytes()) if path.exists() else ""

    def await_pid(self, name: str) -> int:
        """The pid that a job writes to a file."""
        return int(eventually(lambda: self.read(name)))

    def complaints(self) -> list[str]:
        """All in the daemons' logs that is neither routine nor expected."""
        harmless = re.compile("|".join([r"^\S+Z info ", *self.expected_complaints]))
        return [
            f"{log.name}: {line}"
            for log in sorted(self.home.glob("log/*.log"))
            for line in log.read_text(errors="replace").splitlines()
            if not harmless.search(line)
        ]


@dataclass
class Job:
    tercet: Tercet = field(repr=False)
    name: str  # As the commands take it: an id, or ID_INDEX.

    def __str__(self) -> str:
        return self.name

    def __getitem__(self, key: str) -> Any:
        return self.show()[key]

    @property
    def id(self) -> int:
        return int(self.name)

    def task(self, index: int) -> "Job":
        return Job(self.tercet, f"{self}_{index}")

    def show(self) -> Any:
        return self.tercet.json("show", self)

    def fields(self, *keys: str) -> tuple[Any, ...]:
        shown = self.show()
        return tuple(shown[key] for key in keys)

    def reaches(self, **expected: object) -> Any:
        """Wait for fields to have these values, and return the job as it was then."""
        __tracebackhide__ = True

        def matches(shown: Any) -> bool:
            return {key: shown[key] for key in expected} == expected

        shown = eventually(self.show, lambda now: matches(now) or now["end_time"])
        assert {key: shown[key] for key in expected} == expected, self.output()
        return shown

    def completes(self) -> str:
        """Wait for the job to succeed, and return its output."""
        __tracebackhide__ = True
        self.reaches(state="completed", exit_code=0)
        return self.output()

    def output(self) -> str:
        text = self.tercet.read(self["output"]) if self["output"] else ""
        # Open MPI 4 says this if the launcher that it has forked gets to its exec first.
        return re.sub(r"(?m)^.*plm:rsh: Warning: setpgid.* failed in parent.*\n", "", text)

    def allocation(self) -> Any:
        return (self["allocations"] or [{"cores": 0, "cpus": []}])[0]

    def cores(self) -> int:
        return int(self.allocation()["cores"])

    def cpus(self) -> set[int]:
        return set(self.allocation()["cpus"])

    def await_cores(self, count: int) -> None:
        """A job that is yet to start shows cores that others may still hold, so wait for both."""
        eventually(lambda: self["start_time"])
        eventually(self.cores, lambda cores: cores == count)

    def shepherd(self) -> int:
        pid = int(eventually(lambda: self["processes"])[0]["pid"])
        while proc_file(pid, "comm") != "tercet-shepherd\n":
            pid = parent_of(pid)
            assert pid not in (0, os.getpid()), f"Job {self} has no shepherd."
        return pid

    def events(self, kind: str) -> list[ElementTree.Element]:
        trace = ElementTree.fromstring(self.tercet("trace", self))
        return trace.findall(f"job/event[@type='{kind}']")


def finish(command: "subprocess.Popen[str]", status: int = 0, stdin: str = "") -> tuple[str, str]:
    """Wait for a command to exit with `status`, and return its output and its errors."""
    __tracebackhide__ = True
    try:
        output, errors = command.communicate(stdin, timeout=PATIENCE)
    finally:
        command.kill()
    assert not SANITIZER_REPORT.search(errors), errors
    assert command.returncode == status, f"{command.args!r}\n{output}{errors}"
    return output, errors


def await_death(*pids: int) -> None:
    __tracebackhide__ = True
    eventually(lambda: list(filter(is_alive, pids)), lambda alive: not alive)


def copy_build(folder: Path) -> Path:
    """Copy the programs that the tests run, for anyone to read."""
    programs = [*BUILD.glob("bin/*"), *BUILD.glob("lib/tercet/*"), BUILD / "examples/multizone"]
    for program in programs:
        copy = folder / program.relative_to(BUILD)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if program.is_dir():
            shutil.copytree(program, copy, symlinks=True)
        else:
            shutil.copyfile(program, copy)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    return folder
