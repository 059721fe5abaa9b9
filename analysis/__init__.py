"""Statistics, claims, figures and the report, from a folder of result records and nothing else."""
