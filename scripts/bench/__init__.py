"""Benchmarks and the soak test of the sheaf command."""
