#!/usr/bin/env bash
# Copies many inputs into one file with a Slurm job array, a task for each input. No MPI, and no merge afterwards.
#
#   job_array.sh OUT INPUT...
#
# After a failure the commit is refused, and lists the tasks to run again: repeat the command with those in KEYS, as in
# KEYS=3,7-9. OUT must be on a file system that all nodes share. Variables such as SBATCH_PARTITION reach sbatch.
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 OUT INPUT..." >&2
  exit 2
fi
output=$1
inputs=("${@:2}")
all=0-$((${#inputs[@]} - 1))

# With --resume, a task that is done already ends at once. A failed one must not end this script: the commit names it.
sbatch --wait --array="${KEYS:-$all}" --job-name=sheaf-copy --output=sheaf-copy-%A_%a.log /dev/stdin "$@" <<'JOB' || true
#!/usr/bin/env bash
inputs=("${@:2}")
exec sheaf copy "${inputs[SLURM_ARRAY_TASK_ID]}" -o "$1" --task "$SLURM_ARRAY_TASK_ID" --resume
JOB

sheaf status "$output" --keys "$all"
sheaf commit "$output" --keys "$all"
