"""A stream of submissions, for tests that do something to the daemons meanwhile."""

import random
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness import PATIENCE, Tercet, eventually


class Burst:
    """Submits short jobs, each of which signs a ledger and exits with a status of its own."""

    def __init__(self, tercet: Tercet) -> None:
        self.tercet = tercet
        self.acknowledged: list[tuple[int, int]] = []  # Ids and exit statuses.

    @contextmanager
    def running(self, submitters: int = 3) -> Iterator[None]:
        stop = threading.Event()

        def keep_submitting(seed: int) -> None:
            statuses = random.Random(seed)
            while not stop.is_set():
                self.submit(statuses.randrange(100))

        with ThreadPoolExecutor(submitters) as pool:
            futures = [pool.submit(keep_submitting, seed) for seed in range(submitters)]
            try:
                yield
            finally:
                stop.set()
                for future in futures:
                    future.result()

    def submit(self, status: int) -> None:
        command = f"echo $TERCET_JOB_ID >>ledger; exit {status}"
        client = self.tercet.start("submit", "-o", "/dev/null", "--", "sh", "-c", command)
        output, errors = client.communicate(timeout=PATIENCE)
        if client.returncode == 0:
            self.acknowledged.append((int(output), status))
        else:
            assert "broker is not running" in errors

    def await_more(self, count: int) -> None:
        goal = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= goal)

    def ran_exactly_once(self) -> None:
        self.tercet("wait", "--all", status=1)
        jobs = self.tercet.json("jobs", "--all")
        assert [(job["id"], job["exit_code"]) for job in jobs] == sorted(self.acknowledged)
        runs = Counter(map(int, self.tercet.read("ledger").split()))
        assert runs == {job["id"]: 1 for job in jobs}
        for job in jobs:
            assert job["state"] == ("failed" if job["exit_code"] else "completed")
