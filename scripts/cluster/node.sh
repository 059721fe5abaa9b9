#!/usr/bin/env bash
# Makes the new namespaces that init.sh runs it in a compute node: a name, local memory and slurmd.
# The nodes of the partition main also get a CephFS client, and serve the Slurm without accounting.
set -euo pipefail
[[ -d /run/cluster && $(hostname) == login ]] || { echo "start the cluster with ./run cluster up" >&2 && exit 2; }

hostname "$1"
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run/local
if [[ $1 == node* ]]; then
  ceph-fuse --id "$1" /run/cephfs
  slurmd -N "$1" -f /etc/slurm/plain.conf
fi
slurmd -N "$1"
