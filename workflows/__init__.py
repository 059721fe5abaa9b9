"""Plans and runs sweeps of the `sheaf` command. The Snakefile is a thin layer over this package."""
