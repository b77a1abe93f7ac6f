"""Runs a benchmark's parts, and prints each one's findings as it ends."""

from collections.abc import Collection, Mapping
from pathlib import Path
from types import ModuleType

import machine
from findings import Section
from schedulers import Tercet


def report(
    parts: Mapping[str, ModuleType], chosen: Collection[str], settings: object, method: str
) -> bool:
    """Whether every target was met. A part is a module with `measure(settings)`."""
    holds = True
    for name, part in parts.items():
        if name in chosen:
            section: Section = part.measure(settings)
            print(f"\n## {name}\n\n{section}\n", flush=True)
            holds &= section.holds()
    print(method)
    print("Version:", Tercet(Path.cwd()).version())
    print("Machine:", machine.describe(Path.cwd()))
    return holds
