# `snakemake --profile slurm`. What a job asks for comes from the site file and the plan, not from here.
executor: slurm
jobs: 1
# A file, because --config on the command line would replace a `config` key whole.
configfile: defaults.yaml

# workflows/running/executor.py follows the jobs. These two only keep the plugin from advising on its own way.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 1
# The logs hold each job's progress.
slurm-keep-successful-logs: true
# How long a file made on a node may take to appear on the login node.
latency-wait: 90
