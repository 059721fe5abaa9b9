"""What Slurm tells about itself: its partitions, its limits, and how it starts MPI ranks."""
