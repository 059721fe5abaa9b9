#!/usr/bin/env bash
# Makes the new namespaces that init.sh runs it in a compute node: a name, local memory, a CephFS client and slurmd.
set -euo pipefail
[[ -d /run/cluster && $(hostname) == login ]] || { echo "start the cluster with ./run cluster up" >&2 && exit 2; }

hostname "$1"
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run/local
ceph-fuse --id "$1" /run/cephfs
slurmd -N "$1"
