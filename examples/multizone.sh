#!/bin/bash
#TERCET -J multizone -n 1 -c 1-4 --malleable -t 10
#
# The multi-zone solver as a malleable job. From the top of the source tree, after building:
#
#     tercet submit examples/multizone.sh --steps 2000
#
# The arguments go to the solver. From another folder, set MULTIZONE to the program's path.
set -euo pipefail

solver=${MULTIZONE:-build/examples/multizone}
if [[ ! -x $solver ]]; then
    echo "multizone.sh: there is no program $solver in $PWD." >&2
    echo "Build Tercet and submit from the top of its tree, or set MULTIZONE to the path." >&2
    exit 2
fi

exec mpirun "$solver" --report-teams "$@"
