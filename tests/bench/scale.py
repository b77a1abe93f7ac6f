"""What Tercet makes of a supercomputer's load: a deep queue, a large machine and a long run.

Exits with 1 unless every target is met.
"""

import argparse
import sys

import harness
import pairs
import sections
from loads import deep_queue, large_machine, soak

PARTS = {"queue": deep_queue, "machine": large_machine, "soak": soak}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench scale", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="skip the others")
    parser.add_argument(
        "--percent",
        type=harness.count,
        default=100,
        metavar="N",
        help="of the full numbers of jobs and nodes, for a quick look (default: %(default)s)",
    )
    harness.add_dir_option(parser)
    return parser.parse_args()


def measure(arguments: argparse.Namespace) -> bool:
    return sections.report(PARTS, arguments.only, arguments.percent / 100, pairs.METHOD)


def main() -> int:
    arguments = parse_arguments()
    return harness.conduct(lambda: measure(arguments), arguments.dir)


if __name__ == "__main__":
    sys.exit(main())
