# What `snakemake --profile slurm` takes when no site is named. docs/sweeps.md says how to write your own.
schema_version: 1
description: >-
  No site was named, so this is Slurm's default partition and account, writing in $SHEAF_SCRATCH, $SCRATCH or else the
  result folder.

launcher: auto

nodes:
  count: auto
  cores: auto

scheduler:
  kind: slurm
  time_limit: auto

targets:
  devnull:
    kind: null
  scratch:
    kind: auto
    path: ${SHEAF_SCRATCH:-${SCRATCH:-$SHEAF_OUTDIR}}
    stands_in_for: lustre
  store:
    kind: dir
    path: ${SHEAF_SCRATCH:-${SCRATCH:-$SHEAF_OUTDIR}}
