"""Benchmarks and the soak test of the sheaf command. None of them is part of CI."""
