# `snakemake --profile slurm`. What a job asks for comes from the site file and the plan, not from here.
__use_yte__: true
__definitions__:
  - import subprocess

executor: slurm
jobs: 1
# A file, because --config on the command line would replace a `config` key whole.
configfile: defaults.yaml

# sacct remembers a job for good, but only where Slurm keeps accounts.
slurm-status-command: ?"squeue" if subprocess.getstatusoutput("sacct --allocations --starttime=now")[0] else "sacct"
slurm-init-seconds-before-status-checks: 10
# The logs hold each job's progress.
slurm-keep-successful-logs: true
# Otherwise a shell on the login node would expand the job's command, and the paths in it.
slurm-pass-command-as-script: true
# How long a file made on a node may take to appear on the login node.
latency-wait: 90
