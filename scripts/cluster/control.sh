# shellcheck shell=bash
# Starts, enters and stops the throwaway cluster. Sourced by the tasks cluster and test-cluster.
#
# The cluster lives in network, mount and process namespaces of its own. Ending their first process ends all the
# others and drops every mount, so there is nothing to stop one by one.

cluster_scripts=$SHEAF_SOURCE/scripts/cluster
cluster_link=$SHEAF_SOURCE/.sheaf/cluster # Points to the folder with the disks and logs.
cluster_packages=(attr ceph-common ceph-fuse ceph-mds ceph-mgr ceph-mon ceph-osd iproute2 libpmix-dev librados-dev
  mariadb-client-core mariadb-server-core munge procps slurm-client slurmctld slurmd slurmdbd)

say() { printf 'cluster: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

install_cluster_packages() (
  local package missing=() policy=/usr/sbin/policy-rc.d
  type -P apt-get >/dev/null || die "the throwaway cluster uses Debian's packages, and this system has no apt-get"
  for package in "${cluster_packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing ${missing[*]}"
  if [[ ! -e $policy ]]; then # Otherwise Debian would start the daemons on the host.
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$policy"
  fi
  export DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin:/sbin:/bin
  local log=$SHEAF_SOURCE/.sheaf/cluster-install.log
  local how=(--yes --no-install-recommends --no-remove -o DPkg::Lock::Timeout=600)
  { apt-get update && apt-get install "${how[@]}" "${missing[@]}"; } </dev/null >"$log" 2>&1 ||
    die "apt-get failed: $(tail -n 1 "$log"); the whole log is $log"
)

# Process ids are reused, but not together with their start time.
start_time() { awk '$3 != "Z" { print $22 }' "/proc/$1/stat" 2>/dev/null; }

# Prints the id of the process that made the namespaces. Fails if it has ended.
cluster_keeper() {
  local pid started
  [[ -f $cluster_link/keeper ]] && read -r pid started <"$cluster_link/keeper" &&
    [[ -n $started && $(start_time "$pid") == "$started" ]] && echo "$pid"
}

cluster_is_up() { cluster_keeper >/dev/null && [[ -e $cluster_link/ready ]]; }

require_root() {
  ((EUID == 0)) || die "the throwaway cluster needs root, for its namespaces and mounts; use sudo"
}

# cluster_up tied|detached: a tied cluster ends with the calling shell, even if that is killed.
cluster_up() {
  local folder tie=() keeper name programs=()
  require_root
  [[ -c /dev/fuse ]] || die "CephFS needs /dev/fuse, which this system lacks"
  unshare --net --mount --pid --fork true 2>/dev/null ||
    die "this system allows no new namespaces; in a container, it must be a privileged one"
  for name in xrootd minio python; do
    programs+=("$(type -P "$name")") || die "$name is not on PATH; environment.yml names its package"
  done
  install_cluster_packages || exit
  cluster_down

  folder=$(mktemp -d "${SHEAF_CLUSTER_TMPDIR:-/var/tmp}/sheaf-cluster.XXXXXX") || exit
  ln -sfn "$folder" "$cluster_link"
  [[ $1 == detached ]] || tie=(setpriv --pdeathsig KILL)
  say "starting Ceph, Slurm, XRootD and MinIO in $folder"
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin setsid "${tie[@]}" \
    unshare --net --mount --uts --ipc --pid --mount-proc --kill-child \
    bash "$cluster_scripts/init.sh" "$folder" "${programs[@]}" </dev/null >"$folder/init.log" 2>&1 &
  keeper=$!
  echo "$keeper $(start_time "$keeper")" >"$folder/keeper"

  local deadline=$((SECONDS + 240))
  until [[ -e $folder/ready ]]; do
    if ! cluster_keeper >/dev/null || ((SECONDS > deadline)); then
      save_cluster_logs
      tail -n 15 "$folder/init.log" >&2
      cluster_down
      die "the cluster did not start"
    fi
    sleep 0.2
  done
}

save_cluster_logs() {
  local logs=$SHEAF_SOURCE/.sheaf/cluster-logs
  rm -rf "$logs"
  mkdir -p "$logs"
  cp "$cluster_link"/*.log "$logs" 2>/dev/null || true
  say "the daemons' logs are in $logs"
}

# Also clears away what a killed cluster or a reboot left.
cluster_down() {
  local keeper folder deadline=$((SECONDS + 60))
  [[ -L $cluster_link ]] || return 0
  require_root
  folder=$(readlink "$cluster_link")
  while keeper=$(cluster_keeper); do
    ((SECONDS < deadline)) || die "process $keeper does not end; $folder is kept"
    # The keeper's only child is the first process. The keeper itself ends once the namespace is empty.
    pkill -KILL --parent "$keeper" || true
    sleep 0.1
  done
  if [[ $folder == */sheaf-cluster.?????? && -O $folder && ! -L $folder ]]; then rm -rf --one-file-system "$folder"; fi
  rm -f "$cluster_link"
}

# Runs a command on the login node, in the caller's folder and environment.
cluster_enter() {
  require_root
  cluster_is_up || die "it is not running; start it with ./run cluster up"
  local first name key secret unset=()
  first=$(pgrep --parent "$(cluster_keeper)")
  # These would point the clients at the host's own cluster.
  for name in $(compgen -e); do
    case $name in SLURM_* | SBATCH_* | SALLOC_* | SRUN_* | SQUEUE_* | SINFO_* | SACCT_* | CEPH_*) unset+=(-u "$name") ;; esac
    case $name in AWS_ACCESS_KEY_ID | AWS_SECRET_ACCESS_KEY) ;; AWS_* | *_proxy | *_PROXY) unset+=(-u "$name") ;; esac
  done
  read -r key secret <"$cluster_link/s3-keys"
  # Open MPI must use the loopback interface.
  # The keys are no arguments, which every user could read.
  AWS_ACCESS_KEY_ID=$key AWS_SECRET_ACCESS_KEY=$secret \
    nsenter --target "$first" --net --mount --uts --ipc --pid env --chdir "$PWD" "${unset[@]}" SHEAF_CLUSTER=1 \
    AWS_ENDPOINT_URL=http://127.0.0.1:9000 AWS_REGION=us-east-1 \
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm,tcp OMPI_MCA_btl_tcp_if_include=lo \
    OMPI_MCA_osc=sm,rdma "$@"
}
