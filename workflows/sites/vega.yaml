# A machine like Vega, as "Aggregating Columnar Data on Cluster File Systems" (Hahnfeld, Blomer, Kollegger) describes
# it. This file has not run there. The paper gives the nodes and the file systems; the lines marked CHECK are examples.
#
#   export SHEAF_LUSTRE=/your/folder/on/lustre SHEAF_CEPHFS=/your/folder/on/cephfs
#   sheaf-sweep preflight --site vega --scale paper
#
# In a checkout, put ./run before sheaf-sweep.
# To change the site, write a file of your own that starts with `extends: vega`.
schema_version: 1
description: Nodes of two AMD Epyc 7H12 on InfiniBand HDR, with Lustre on NVMe and erasure-coded CephFS on hard disks.

# With a rank on each core, a rank gets both hardware threads, and rank 0's aggregator runs on the second.
launcher: srun --mpi=pmix -N {nodes} -n {ranks} -c {cpus_per_rank}

nodes:
  count: 16 # The paper's largest run.
  cores: 128
  threads_per_core: 2

scheduler:
  kind: slurm
  partition: cpu # CHECK with `sinfo`.
  # account: my-project
  time_limit: 12h # CHECK. Longer sweeps are split into several jobs.
  memory: 230GB # CHECK. Of a node's 256 GB, what Slurm lets a job have; the page cache counts against it.

environment:
  # The paper used GCC 14.2, and Open MPI 5.0.9 on UCX 1.20 with MPI_THREAD_MULTIPLE.
  # setup: module load OpenMPI
  # spack: /path/to/sheaf
  variables:
    OMPI_MCA_pml: ucx # Fail, rather than measure over TCP, if UCX cannot use InfiniBand.

targets:
  # The side file of lock-file goes to the first Lustre or CephFS target, as in the paper.
  devnull:
    kind: null

  # Ten DDN ES400NVX with Lustre 2.15.2. The experiments set the stripes. Locks need the mount option `flock`.
  lustre:
    kind: lustre
    path: $SHEAF_LUSTRE

  # 61 servers with Ceph 18.2.4. Sixteen data chunks of 4 KiB make a stripe width of 64 KiB; objects are 32 MiB.
  cephfs:
    kind: cephfs
    label: CephFS, erasure-coded
    path: $SHEAF_CEPHFS

nightly:
  nodes: 2 # The fewest that show whether locks and caches agree between clients.
