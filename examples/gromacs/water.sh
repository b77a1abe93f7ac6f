#!/bin/bash
#TERCET -J water -n 2 -c 1-4 -t 10
#
# A box of water in GROMACS (Debian's package gromacs), as a moldable job:
#
#     tercet submit water.sh [STEPS]
#
# It is not malleable, since GROMACS fixes its thread count at the start. The files go to a new
# folder in the working directory. Outside Tercet, choose the ranks and threads like this:
#
#     OMPI_MCA_orte_set_default_slots=1 OMPI_MCA_hwloc_base_binding_policy=none \
#         OMP_NUM_THREADS=2 bash water.sh
set -euo pipefail

steps=${1:-100}
if [[ ! $steps =~ ^[1-9][0-9]*$ ]]; then
    echo "water.sh: STEPS must be a positive whole number, not '$steps'." >&2
    exit 2
fi
for program in gmx gmx_mpi mpirun; do
    if ! command -v "$program" >/dev/null; then
        echo "water.sh: $program was not found. Install the packages gromacs and openmpi-bin." >&2
        exit 1
    fi
done

# Shows a preparing tool's long output only if it fails.
quietly() {
    "$@" >prepare.log 2>&1 || {
        cat prepare.log >&2
        return 1
    }
}

cd "$(mktemp -d "water-${TERCET_JOB_ID:-run}.XXXX")"
echo "working in $PWD"

cat >topol.top <<END
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"

[ system ]
Water

[ molecules ]
END

cat >grompp.mdp <<END
integrator    = md
dt            = 0.002
nsteps        = $steps
nstenergy     = $steps
cutoff-scheme = Verlet
coulombtype   = PME
rcoulomb      = 0.9
rvdw          = 0.9
gen-vel       = yes
gen-temp      = 300
gen-seed      = 1
END

quietly gmx solvate -nice 0 -cs spc216.gro -box 3.7 -o conf.gro -p topol.top
quietly gmx grompp -nice 0

# Tuning PME goes by timings, which would make the energy differ from run to run.
mpirun gmx_mpi -quiet mdrun -notunepme

quietly gmx energy -nice 0 -o potential.xvg <<<Potential
echo "potential energy at step $steps: $(awk 'END { print $2 }' potential.xvg)"
