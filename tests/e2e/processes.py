"""What the kernel says about processes and CPUs, to hold against what Tercet says."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keep all that we start among our descendants, however it detaches itself."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "Cannot become a subreaper")


def proc_file(pid: int, name: str) -> str:
    """Empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def status_of(pid: int) -> dict[str, str]:
    lines = (line.partition(":") for line in proc_file(pid, "status").splitlines())
    return {name: value.strip() for name, _, value in lines}


def is_alive(pid: int) -> bool:
    status = status_of(pid)
    # The first thread turns into a zombie while the others may still hold the process's locks.
    return bool(status) and (status["State"][0] not in "ZX" or int(status["Threads"]) > 1)


def parent_of(pid: int) -> int:
    return int(status_of(pid).get("PPid", 0))


def command_of(pid: int) -> str:
    return proc_file(pid, "cmdline").replace("\0", " ").strip()


def descendants_of(ancestor: int) -> list[int]:
    parents = {int(name): parent_of(int(name)) for name in os.listdir("/proc") if name.isdigit()}
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return [pid for pid in family[1:] if is_alive(pid)]


def threads_of(pid: int) -> set[int]:
    try:
        return set(map(int, os.listdir(f"/proc/{pid}/task")))
    except (FileNotFoundError, ProcessLookupError):
        return set()


def cpus_of(*pids: int) -> set[int]:
    """The CPUs on which any thread of these processes may run."""
    cpus: set[int] = set()
    for pid in pids:
        for thread in threads_of(pid):
            cpus |= parse_cpus(status_of(thread).get("Cpus_allowed_list", ""))
    return cpus


def parse_cpus(text: str) -> set[int]:
    """Read a list such as 0-3,8."""
    ranges = (part.split("-") for part in text.strip().split(",") if part)
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


def real_core_count() -> int:
    """How many physical cores our cpuset touches."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({Path(siblings.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})


def kill_descendants() -> None:
    while family := descendants_of(os.getpid()):
        for pid in family:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
