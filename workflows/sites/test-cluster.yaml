# The throwaway cluster of `./run cluster up`; docs/test-cluster.md says how to run a sweep on it.
schema_version: 1
description: >-
  The throwaway cluster. Its two Slurm nodes and its Ceph servers share one machine's processors and disk, so its
  speeds say nothing about a real cluster.

launcher: srun --mpi=pmix -N {nodes} -n {ranks} -c {cpus_per_rank}

nodes:
  count: 2
  cores: 2

scheduler:
  kind: slurm
  partition: main
  time_limit: 1h

targets:
  devnull:
    kind: null
    lock_dir: /run/cephfs/replicated
  erasure:
    kind: cephfs
    label: CephFS, erasure-coded 2+1
    path: /run/cephfs/erasure
    stands_in_for: lustre
    bandwidth: 20MB

nightly:
  entries: 100_000
  repeats: 3
