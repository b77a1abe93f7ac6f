"""An installation of Tercet that is loaded by tercet-load, and watched from outside."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import machine
from commands import ENVIRONMENT, ROOT, BenchError, Word, run
from schedulers import Tercet

LOAD = ROOT / "build/tests/load/tercet-load"
NODES_A_PROCESS = 2500  # Each takes two descriptors.
NODE_CORES = 32


class Site(Tercet):
    def __init__(self, name: str, settings: Mapping[str, str] = {}) -> None:
        self.home = Path.cwd() / name
        # One caller stands in for many here.
        settings = {"access.max_calls_per_second": "1000000", **settings}
        config = self.home.with_suffix(".toml")
        config.write_text("".join(f'{key} = "{value}"\n' for key, value in settings.items()))
        super().__init__(self.home, "--config", config)
        self.environment = {**ENVIRONMENT, **self._variables}

    def __call__(self, *words: Word) -> str:
        return self._run(*words)

    def command(self, *words: Word) -> list[Word]:
        return [self._program, *words]

    def load(self, jobs: int, *words: Word) -> list[str]:
        """Return the ids of so many separate jobs, once the site has them all."""
        options = f"--count={jobs}", "-o", "/dev/null"
        ids = run(LOAD, "submit", *options, *words, variables=self._variables).split()
        wait_until(lambda: self.is_in_step(ids[-1]))
        return ids

    def is_in_step(self, job: str) -> bool:
        """`show` warns unless the site has taken every order."""
        shown = subprocess.run(self.command("show", job), env=self.environment, capture_output=True)
        return shown.returncode == 0 and not shown.stderr

    def status_of(self, *words: Word) -> int:
        quiet = subprocess.DEVNULL
        return subprocess.call(self.command(*words), env=self.environment, stderr=quiet)

    def pids(self) -> dict[str, int]:
        return {d["role"]: d["pid"] for d in json.loads(self("status", "--json"))["daemons"]}

    def resident_mib(self) -> float:
        """Of the broker and the site."""
        return sum(machine.resident_mib(self.pids()[role]) for role in ("broker", "site"))

    def cpu_seconds(self) -> float:
        """Likewise."""
        return sum(machine.cpu_seconds(self.pids()[role]) for role in ("broker", "site"))

    def diag(self) -> Any:
        return json.loads(self("diag", "--json"))["site"]["day"]

    @contextmanager
    def emulated_nodes(self, count: int) -> Iterator[list[Any]]:
        """The list is filled at the end, with how each process's nodes fared."""
        scores: list[Any] = []
        with ExitStack() as stack:
            fleets = []
            for first in range(0, count, NODES_A_PROCESS):
                size = min(NODES_A_PROCESS, count - first)
                command: list[Word] = [LOAD, "nodes", f"r{first}n", str(size), str(NODE_CORES)]
                fleet = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE)
                fleets.append(stack.enter_context(fleet))
                stack.callback(fleet.kill)
            for fleet in fleets:
                if not fleet.stdout or fleet.stdout.readline() != b"joined\n":
                    raise BenchError("the emulated nodes did not join.")
            yield scores
            for fleet in fleets:
                fleet.terminate()
            scores += [json.loads(fleet.communicate()[0]) for fleet in fleets]


def wait_until(holds: Callable[[], object], pause: float = 0.002) -> None:
    deadline = time.monotonic() + 300
    while not holds():
        if time.monotonic() > deadline:
            raise BenchError("gave up waiting after five minutes.")
        time.sleep(pause)


def listens(address: str | tuple[str, int]) -> bool:
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as caller:
        return caller.connect_ex(address) == 0


def end(pid: int, how: signal.Signals = signal.SIGTERM) -> None:
    os.kill(pid, how)
    wait_until(lambda: not machine.is_alive(pid))


def seconds_of(command: list[Word], environment: Mapping[str, str], output: str) -> float:
    with open(output, "wb") as file:
        began = time.perf_counter()
        result = subprocess.run(command, env=environment, stdout=file, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - began
    if result.returncode != 0 or result.stderr:
        raise BenchError(f"{command} said: {result.stderr.decode()}")
    return seconds
