"""Estimates, the targets that they are held to, and the table that shows both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from statistics import geometric_mean
from typing import Literal

import pairs
from pairs import Estimate
from report import markdown


class Verdict(Enum):
    MET = "yes"
    COUNTED = "by the counts"
    UNDECIDED = "UNDECIDED"
    MISSED = "NO"


@dataclass(frozen=True)
class Target:
    relation: Literal[">=", "<="]
    bound: float

    def admits(self, value: float) -> bool:
        return value >= self.bound if self.relation == ">=" else value <= self.bound


@dataclass
class Finding:
    title: str
    estimate: Estimate
    target: Target | None = None
    unit: Literal["", "%", " ns"] = ""
    terms: str = ""
    # What settles the matter if the noise is wider than the margin.
    counts: Sequence["Finding"] = ()

    def verdict(self) -> Verdict | None:
        if self.target is None:
            return None
        ends = [self.target.admits(end) for end in (self.estimate.low, self.estimate.high)]
        if all(ends):
            return Verdict.MET
        if not any(ends):
            return Verdict.MISSED
        if self.counts and all(count.verdict() is Verdict.MET for count in self.counts):
            return Verdict.COUNTED
        return Verdict.UNDECIDED


def compare(
    title: str, above: Sequence[float], below: Sequence[float], target: Target | None = None
) -> Finding:
    """The ratio of two contenders' seconds."""
    terms = f"{geometric_mean(above):.2f} s / {geometric_mean(below):.2f} s"
    return Finding(title, pairs.ratio(above, below), target, terms=terms)


@dataclass
class Section:
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def holds(self) -> bool:
        return all(f.verdict() not in (Verdict.MISSED, Verdict.UNDECIDED) for f in self.findings)

    def __str__(self) -> str:
        heading = ["What", "From", "Result (95% interval)", "Target", "Met"]
        table = markdown([heading, *map(_row, self.findings)])
        return "\n".join([table, "", *(f"- {note}" for note in self.notes)])


def _row(finding: Finding) -> list[str]:
    estimate, target, verdict = finding.estimate, finding.target, finding.verdict()
    result = _number(estimate.value) + finding.unit
    if math.isinf(estimate.high):
        result += " (one round)"
    elif estimate.low != estimate.high:
        result += f" ({_number(estimate.low)} to {_number(estimate.high)})"
    return [
        finding.title,
        finding.terms,
        result,
        f"{target.relation} {target.bound:.7g}{finding.unit}" if target else "",
        verdict.value if verdict else "",
    ]


def _number(value: float) -> str:
    if abs(value) >= 10 or value == 0:
        return f"{value:.0f}"
    return f"{value:.3f}" if abs(value) < 2 else f"{value:.2f}"
