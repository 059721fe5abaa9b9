# A DAOS machine, with the client nodes of "RNTuple: Towards First-Class Support for HPC data centers" (Lazzari Miotto,
# Lopez-Gomez). This file has not run on such a machine; the lines marked CHECK are examples.
#
# `daos` goes through libdaos, into a container of its own. `dfuse` is a POSIX container, mounted at the same path on
# every node, and `ssd` a node's own disk, which cache-table1 reads from.
#
#   daos container create "$DAOS_POOL" sheaf
#   daos container create "$DAOS_POOL" sheaf-posix --type POSIX
#   export DAOS_POOL=my-pool SHEAF_DFUSE=/where/it/is/mounted
#   sheaf-sweep nightly --system daos -n '^Store%'
#   sheaf-sweep preflight --site daos
#
# In a checkout, put ./run before sheaf-sweep.
schema_version: 1
description: Client nodes of two Intel Xeon E5-2640 v3, with two DAOS servers on InfiniBand.

launcher: srun --mpi=pmix -N {nodes} -n {ranks} -c {cpus_per_rank}

nodes:
  count: 6 # The paper's cluster has six clients, and its measurements use one.
  cores: 16
  threads_per_core: 2

scheduler:
  kind: slurm
  # constraint: daos # CHECK: whatever selects the nodes that run daos_agent.
  time_limit: 4h # CHECK. Longer sweeps are split into several jobs.

targets:
  devnull:
    kind: null

  daos:
    kind: daos
    url: daos://$DAOS_POOL/sheaf

  dfuse:
    kind: shared
    label: DAOS through dfuse
    path: $SHEAF_DFUSE
    stands_in_for: lustre # Runs the experiments meant for Lustre here, and labels them so.

  ssd:
    kind: disk
    medium: ssd
    path: /tmp # CHECK

nightly:
  # CHECK: add lock-file and lock-output only if your dfuse's locks hold between nodes.
  strategies: [local, send-data, send-metadata, aggregator-key, one-sided, send-length]
