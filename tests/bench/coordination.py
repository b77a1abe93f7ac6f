"""What Tercet gains by measuring jobs and moving their cores, and what measuring costs.

Tercet has its default settings unless a row says otherwise, and no history of earlier runs. Every
job's answer is verified. Exits with 1 unless each target is shown to be met.
"""

import argparse
import sys

import harness
import machine
import pairs
import sections
from commands import BenchError
from parts import Settings, hooks, imbalance, paper, slurm
from programs import NasBuild

PARTS = {"paper": paper, "slurm": slurm, "imbalance": imbalance, "hooks": hooks}
VERDICTS = (
    "A target is met if the whole interval meets it, and missed if none of it does. "
    "More --repeats narrow the interval."
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench coordination", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="skip the others")
    parser.add_argument(
        "--repeats",
        type=harness.count,
        default=4,
        metavar="N",
        help="rounds of a workload; single jobs get twice as many (default: %(default)s)",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=2,
        metavar="S",
        help="about how long a job takes at the top of its range (default: %(default)s)",
    )
    parser.add_argument(
        "--nas",
        type=harness.folder,
        metavar="DIR",
        help="run the paper's workloads with your own NAS BT-MZ and SP-MZ, such as DIR/bt-mz.W.x",
    )
    parser.add_argument(
        "--nas-class", default="W", metavar="CLASS", help="their class (default: %(default)s)"
    )
    harness.add_dir_option(parser)
    arguments = parser.parse_args()
    if not 0.1 <= arguments.seconds <= 30:
        parser.error("--seconds must be from 0.1 to 30")
    return arguments


def measure(arguments: argparse.Namespace) -> bool:
    nas = NasBuild(arguments.nas, arguments.nas_class) if arguments.nas else None
    settings = Settings(machine.physical_cores(), arguments.repeats, arguments.seconds, nas)
    if settings.cores < 2:
        raise BenchError("there is only one core here, so none to move. Use a larger machine.")

    rounds = f"Rounds: {settings.rounds} of a workload, {2 * settings.rounds} of a single job."
    return sections.report(PARTS, arguments.only, settings, f"{pairs.METHOD} {VERDICTS}\n{rounds}")


def main() -> int:
    arguments = parse_arguments()
    return harness.conduct(lambda: measure(arguments), arguments.dir)


if __name__ == "__main__":
    sys.exit(main())
