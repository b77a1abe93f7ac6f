"""The fixture of the end-to-end tests.

TERCET_BUILD names the build to test (default: build/), and TERCET_PATIENCE the seconds after which
a test gives up waiting (default: 60).
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness", "solver")

from harness import BUILD, Tercet, eventually  # noqa: E402
from processes import adopt_orphans, command_of, descendants_of, kill_descendants  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def prepare_session() -> None:
    if not (BUILD / "bin/tercet").exists():
        pytest.exit(f"{BUILD} holds no build. Run scripts/build, or set TERCET_BUILD.", 2)
    adopt_orphans()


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


def require_no_processes() -> None:
    def left_behind() -> dict[int, str]:
        return {pid: command_of(pid) for pid in descendants_of(os.getpid())}

    eventually(left_behind, lambda processes: not processes)


def require_clean_logs(tercet: Tercet) -> None:
    if complaints := tercet.complaints():
        pytest.fail("\n".join(["The daemons complained:", *complaints]), pytrace=False)
