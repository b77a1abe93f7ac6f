#!/bin/sh
# mark.sh LOG [INDEX]: the trivial job. Its one line in LOG is the proof that it ran, and only once.
echo "${2:-$TERCET_ARRAY_INDEX$SLURM_ARRAY_TASK_ID}" >>"$1"
