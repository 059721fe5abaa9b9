#!/usr/bin/env bash
# Stands in for the Slurm command whose name it is called by. sbatch runs the job at once, on this machine, and keeps
# its arguments and its script in the folder $SUBMITTED.
set -euo pipefail

case ${0##*/} in
  sbatch)
    printf '%s\0' "$@" >"$SUBMITTED/arguments"
    cat >"$SUBMITTED/script"
    SLURM_JOB_ID=7 sh "$SUBMITTED/script" >"$SUBMITTED/log" 2>&1 || true
    echo 7
    ;;
  squeue) [[ $* != *--Format=* ]] || echo "COMPLETED;1;;;;;;;;;;None;" ;;
esac
