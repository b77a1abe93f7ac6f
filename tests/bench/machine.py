"""What the figures were measured on."""

import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path

from commands import run


def physical_cores() -> int:
    """The cores this process may use, counted as Tercet's -c counts them."""
    return len(cores_of(os.sched_getaffinity(0)))


def cores_of(cpus: Iterable[int]) -> set[str]:
    """Physical cores, each named by the list of its hardware threads."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return {Path(siblings.format(cpu)).read_text().strip() for cpu in cpus}


def file_system(folder: Path) -> str:
    return run("findmnt", "--noheadings", "--output=FSTYPE", "--target", folder).split()[-1]


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def describe(folder: Path) -> str:
    model = re.search(r"^Model name:\s*(.+)", run("lscpu"), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{physical_cores()} cores of {model[1] if model else platform.machine()}, "
        f"{memory_gib:.0f} GiB, Linux {platform.release()}, state on {file_system(folder)}"
    )


def stat_of(pid: int) -> list[str]:
    """The fields after the name, from the state on. None if it has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def is_alive(pid: int) -> bool:
    """A zombie lives while any of its threads does."""
    stat = stat_of(pid)
    return bool(stat) and (stat[0] != "Z" or int(stat[17]) > 1)


def cpu_seconds(pid: int) -> float:
    return sum(map(int, stat_of(pid)[11:13])) / os.sysconf("SC_CLK_TCK")
