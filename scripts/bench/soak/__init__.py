"""Kills writing jobs and recoveries at drawn system calls, and judges what is left with uproot and ROOT."""
