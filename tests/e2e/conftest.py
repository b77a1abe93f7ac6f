"""The fixture of the end-to-end tests.

TERCET_BUILD names the build to test (default: build/), and TERCET_PATIENCE the seconds after which
a test gives up waiting (default: 60).
"""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("burst", "cluster", "compat", "harness", "slurm", "solver", "traces")

from cluster import Cluster  # noqa: E402
from harness import BUILD, Tercet, copy_build, eventually  # noqa: E402
from processes import adopt_orphans, command_of, descendants_of, kill_descendants  # noqa: E402
from slurm import Slurm  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def prepare_session() -> None:
    if not (BUILD / "bin/tercet").exists():
        pytest.exit(f"{BUILD} holds no build. Run scripts/build, or set TERCET_BUILD.", 2)
    adopt_orphans()
    # Under nohup or in the background these are ignored, and children would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def install(tmp_path: Path) -> Iterator[Callable[..., Tercet]]:
    """Makes installations, and fails a test whose processes stay or whose daemons complain."""

    def make(folder: Path = tmp_path, home: str = "home", **details: Any) -> Tercet:
        tercet = Tercet(folder, folder / home, **details)
        daemons.callback(tercet, "down", "--kill-jobs")
        last_steps.callback(require_clean_logs, tercet)
        return tercet

    with ExitStack() as last_steps:
        last_steps.callback(kill_descendants)
        with ExitStack() as daemons:
            yield make
        require_no_processes()


@pytest.fixture
def tercet(install: Callable[..., Tercet]) -> Tercet:
    """An installation that is not up yet."""
    return install()


@pytest.fixture(scope="session")
def public() -> Iterator[Path]:
    """A folder with a build in it. Neither the checkout nor pytest's folders are open to all."""
    if subprocess.run(["setpriv", "--reuid=61000", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs root, with the right to take on other user ids")
    with tempfile.TemporaryDirectory(prefix="tercet-e2e-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        copy_build(folder / "build")
        yield folder


@pytest.fixture
def cluster(public: Path) -> Iterator[Cluster]:
    """Its head host, with nothing running yet. It is checked as `install` checks."""
    trial = ["unshare", "--net", "--uts", "--mount", "ip", "link", "add", "type", "bridge"]
    if subprocess.run(trial, capture_output=True).returncode != 0:
        pytest.skip("needs the right to make namespaces")
    folder = Path(tempfile.mkdtemp(dir=public))
    folder.chmod(0o755)
    with ExitStack() as checks:
        checks.callback(kill_descendants)
        with ExitStack() as hosts, ExitStack() as daemons:
            yield (made := Cluster(folder, public / "build", hosts, daemons))
        require_no_processes()
    for host in made.hosts.values():
        require_clean_logs(host.root)


@pytest.fixture
def slurm(install: Callable[..., Tercet]) -> Iterator[Slurm]:
    """A network with only loopback, on which Slurm is not started yet."""
    if missing := Slurm.what_is_missing():
        pytest.skip(f"needs {missing}")
    with ExitStack() as last_steps:
        yield Slurm(install, last_steps)


def require_no_processes() -> None:
    def left_behind() -> dict[int, str]:
        return {pid: command_of(pid) for pid in descendants_of(os.getpid())}

    eventually(left_behind, lambda processes: not processes)


def require_clean_logs(tercet: Tercet) -> None:
    if complaints := tercet.complaints():
        pytest.fail("\n".join(["The daemons complained:", *complaints]), pytrace=False)
