"""Running other programs in a way that does not distort their timing."""

import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Schedulers store each job's environment and take options from it, so all get this one.
ENVIRONMENT = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}

Word = str | Path


class BenchError(Exception):
    """The benchmark cannot give a figure that could be trusted."""


def run(*command: Word, variables: Mapping[str, str] = {}, stdin: str | None = None) -> str:
    """Return the output of a command that must succeed."""
    result = subprocess.run(
        command,
        env={**ENVIRONMENT, **variables},
        input=stdin,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        shown = shlex.join(map(str, command[:12]))
        raise BenchError(f"{shown} exited with {result.returncode}:\n{result.stderr.strip()}")
    return result.stdout.strip()


@contextmanager
def time_limit(seconds: int, activity: str) -> Iterator[None]:
    """Bound a block by an alarm: subprocess's own timeouts poll, which would blur the timings."""

    def give_up(*_: object) -> None:
        raise BenchError(f"{activity} took over {seconds} s: a job is stuck or was lost.")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
