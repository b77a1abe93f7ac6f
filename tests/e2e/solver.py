"""The example solver as a job, and what it says about its own teams."""

import re
from dataclasses import dataclass

from harness import Job, Tercet, eventually
from processes import parse_cpus

TEAM_LINE = re.compile(r"team rank=(\d+) threads=(\d+) cpus=(\S+) at=(\S+) previous=(\S+)\n")


@dataclass
class Team:
    """A parallel region whose threads or CPUs differ from those of the one before."""

    threads: int
    cpus: set[int]
    start: float
    previous_start: float


class Solver(Job):
    """Runs until `verifies` is called."""

    @classmethod
    def submit(cls, tercet: Tercet, options: str, launcher: str = "mpirun") -> "Solver":
        command = f"{launcher} multizone --report-teams --until stop-$TERCET_JOB_ID"
        return cls(tercet, tercet.submit(command, options).name)

    def teams(self, rank: int = 0) -> list[Team]:
        return [
            Team(int(threads), parse_cpus(cpus), float(start), float(previous))
            for whose, threads, cpus, start, previous in TEAM_LINE.findall(self.output())
            if int(whose) == rank
        ]

    def await_team(self, threads: int, rank: int = 0) -> Team:
        """Wait until the rank's regions have this many threads."""
        __tracebackhide__ = True

        def has_it(teams: list[Team]) -> bool:
            return bool(teams) and teams[-1].threads == threads

        teams = eventually(lambda: self.teams(rank), lambda now: has_it(now) or self["end_time"])
        assert has_it(teams), self.output()
        return teams[-1]

    def changes_of_size(self, rank: int = 0) -> list[Team]:
        teams = self.teams(rank)
        return teams[:1] + [new for old, new in zip(teams, teams[1:]) if new.threads != old.threads]

    def verifies(self) -> None:
        __tracebackhide__ = True
        self.tercet.write(f"stop-{self}")
        assert "verification: passed" in self.completes()
