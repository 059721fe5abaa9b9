"""Runs one job inside its allocation: checks, measurements, records."""
