"""A real application that Tercet must not disturb: the example's box of water in GROMACS."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT, Tercet, eventually, needs_two_cores
from processes import command_of, cpus_of

WATER = ROOT / "examples/gromacs/water.sh"

pytestmark = needs_two_cores


def energy_in(output: str) -> float:
    [energy] = re.findall(r"potential energy at step 100: (\S+)", output)
    return float(energy)


@pytest.fixture(scope="module")
def energy_outside_tercet(tmp_path_factory: pytest.TempPathFactory) -> float:
    folder = tmp_path_factory.mktemp("reference")
    environment = Tercet(folder, Path("unused")).environment | {
        "OMP_NUM_THREADS": "1",
        "OMPI_MCA_orte_set_default_slots": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    command = ["timeout", str(PATIENCE), "bash", str(WATER)]
    return energy_in(subprocess.check_output(command, cwd=folder, env=environment, text=True))


@pytest.mark.parametrize(
    "kind, ranks, cores, threads", [("rigid", 2, "1", 1), ("moldable", 1, "1-4", 2)]
)
def test_energy_is_that_of_a_run_outside(
    tercet: Tercet, energy_outside_tercet: float, kind: str, ranks: int, cores: str, threads: int
) -> None:
    tercet.up("--cpus 2")
    job = tercet.submit_words("-n", ranks, "-c", cores, WATER)
    seen_on: dict[int, set[int]] = {rank: set() for rank in range(ranks)}

    def watch_until_it_ends() -> bool:
        shown = job.show()
        for process in shown["processes"]:
            if command_of(process["pid"]).startswith("gmx_mpi"):
                seen_on[process["rank"]] |= cpus_of(process["pid"])
        return shown["end_time"] is not None

    eventually(watch_until_it_ends)

    output = job.completes()
    assert energy_in(output) == pytest.approx(energy_outside_tercet, rel=2e-4)
    assert job["kind"] == kind
    assert f"Using {ranks} MPI process" in output
    assert f"Using {threads} OpenMP thread" in output
    processes = job["processes"]
    assert [(each["rank"], each["threads"]) for each in processes] == [
        (rank, threads) for rank in range(ranks)
    ]
    cpus = [cpu for each in processes for cpu in seen_on[each["rank"]] | set(each["cpus"])]
    assert len(cpus) == len(set(cpus)), "Two ranks shared a CPU."
    assert set(cpus) <= job.cpus()
