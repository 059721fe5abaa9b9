site: slurm
