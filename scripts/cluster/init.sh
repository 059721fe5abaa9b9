#!/usr/bin/env bash
# The first process of the throwaway cluster's namespaces: sets up the login node, starts the daemons, and stays.
# Its arguments are the folder for disks and logs, which appears as /run/cluster, and the environment's xrootd, minio
# and python.
set -euo pipefail
((BASHPID == 1)) || { echo "start the cluster with ./run cluster up" >&2 && exit 2; }

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
state=/run/cluster
nodes=(node1 node2 wide1 wide2 wide3)
xrootd=$2 minio=$3 python=$4

# wait_for WHAT COMMAND...
wait_for() {
  local deadline=$((SECONDS + 90))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "gave up waiting for $1" && exit 1; }
    sleep 0.2
  done
}

set_up_login_node() {
  hostname login
  ip link set lo up
  # Slurm and mpirun refuse a host whose only interface is lo.
  ip link add stub type bridge
  ip address add 127.0.1.1/32 dev stub
  ip link set stub up

  # The host's sockets and configuration are hidden from here on, and the host sees none of ours.
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/{cluster,cephfs,local,ceph,munge,mysqld}
  mount --bind "$1" $state
  mkdir $state/disk
  mount -t tmpfs -o mode=755 tmpfs /etc/ceph
  mount -t tmpfs -o mode=755 tmpfs /etc/slurm
  cp "$here"/{slurm,plain,common}.conf /etc/slurm
  install -m 600 "$here/slurmdbd.conf" /etc/slurm
  cp "$here/ceph.conf" /etc/ceph
  echo "127.0.0.1 localhost login ${nodes[*]}" >$state/hosts
  mount --bind $state/hosts /etc/hosts
}

start_osd() {
  local id=$1 uuid
  uuid=$(</proc/sys/kernel/random/uuid)
  mkdir "$state/osd.$id"
  ceph osd new "$uuid" "$id"
  ceph-osd --id "$id" --mkfs --osd-uuid "$uuid"
  ceph-osd --id "$id"
}

ceph_is_clean() { [[ $(ceph pg stat) =~ ^([0-9]+)\ pgs:\ ([0-9]+)\ active\+clean\; ]] && ((BASH_REMATCH[1] >= 32)); }

start_ceph() {
  local fsid id starting=()
  fsid=$(</proc/sys/kernel/random/uuid)
  echo "fsid = $fsid" >>/etc/ceph/ceph.conf
  monmaptool --create --fsid "$fsid" --addv a '[v2:127.0.0.1:3300]' $state/monmap
  ceph-mon --id a --mkfs --monmap $state/monmap
  ceph-mon --id a
  mkdir $state/{mgr.a,mds.a}
  ceph-mgr --id a
  for id in 0 1 2; do
    start_osd $id &
    starting+=($!)
  done
  for id in "${starting[@]}"; do wait "$id"; done

  ceph osd erasure-code-profile set two-plus-one k=2 m=1 crush-failure-domain=osd
  ceph osd pool create metadata 8
  ceph osd pool create replicated 8
  ceph osd pool create erasure 8 erasure two-plus-one
  ceph osd pool set erasure allow_ec_overwrites true
  # For rados://. As on most sites, the erasure-coded one allows no overwrites.
  ceph osd pool create objects 4
  ceph osd pool create objects-ec 4 erasure two-plus-one
  ceph fs new cephfs metadata replicated
  ceph fs add_data_pool cephfs erasure
  ceph-mds --id a
  wait_for "Ceph's placement groups" ceph_is_clean
}

accepts() { : <>"/dev/tcp/127.0.0.1/$1"; }

start_xrootd() {
  mkdir $state/{xrootd,xrootd-state}
  # It refuses to run as root. Under another number in a user namespace, it still reads all that root writes.
  unshare --map-user=65534 --map-group=65534 "$xrootd" -c "$here/xrootd.cfg" >$state/xrootd.log 2>&1 &
  PYTHONPATH=$here/../.. "$python" -m workflows.services delay root://127.0.0.1:1094 --latency 20ms --port 1095 \
    >$state/delay.log 2>&1 &
}

random_word() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

start_minio() {
  local key secret
  key=$(random_word 10) secret=$(random_word 20)
  printf '%s %s\n' "$key" "$secret" | install -m 600 /dev/stdin $state/s3-keys
  mkdir -p $state/minio/sheaf # A folder is a bucket.
  HOME=$state MINIO_ROOT_USER=$key MINIO_ROOT_PASSWORD=$secret MINIO_UPDATE=off MINIO_BROWSER=off \
    "$minio" server --quiet --address 127.0.0.1:9000 $state/minio >$state/minio.log 2>&1 &
}

minio_is_ready() (
  exec 3<>/dev/tcp/127.0.0.1/9000
  printf 'GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1:9000\r\n\r\n' >&3
  read -r _ status _ <&3 && [[ $status == 200 ]]
)

wait_for_servers() {
  wait_for XRootD grep -q '^------ xrootd .* initialization completed' $state/xrootd.log
  wait_for "the delayed link to XRootD" accepts 1095
  wait_for MinIO minio_is_ready
}

start_accounting() {
  local database=(--no-defaults --user=root --datadir=/run/mysqld/data --innodb-log-file-size=8M
    --innodb-buffer-pool-size=32M --innodb-use-native-aio=0)
  head -c 128 /dev/urandom | install -m 600 /dev/stdin /run/munge/key
  munged --force --key-file /run/munge/key --log-file $state/munged.log --pid-file /run/munge/pid \
    --seed-file /run/munge/seed
  mariadb-install-db "${database[@]}" --skip-test-db --skip-name-resolve >$state/mariadb.log 2>&1
  mariadbd "${database[@]}" --skip-networking --socket=/run/mysqld/mysqld.sock >>$state/mariadb.log 2>&1 &
  wait_for MariaDB mariadb --no-defaults --execute 'select 1'
  slurmdbd
  wait_for slurmdbd sacctmgr list cluster
  xargs -L 1 sacctmgr --immediate --quiet <"$here/accounts.txt"
}

slurm_is_idle() { [[ $(sinfo --all --noheader --format %t) == idle ]]; }

start_slurm() {
  local node starting=()
  mkdir $state/{slurmctld,plain}
  slurmctld
  slurmctld -f /etc/slurm/plain.conf
  for node in "${nodes[@]}"; do
    unshare --mount --uts --ipc bash "$here/node.sh" "$node" &
    starting+=($!)
  done
  for node in "${starting[@]}"; do wait "$node"; done
  wait_for "Slurm's nodes" slurm_is_idle
  SLURM_CONF=/etc/slurm/plain.conf wait_for "the nodes of the Slurm without accounting" slurm_is_idle
}

# After the nodes have their own namespaces, so that they do not inherit this client.
mount_on_login_node() {
  local pool
  ceph-fuse /run/cephfs
  for pool in replicated erasure; do
    mkdir /run/cephfs/$pool
    setfattr --name ceph.dir.layout.pool --value $pool /run/cephfs/$pool
  done
}

cd /
set_up_login_node "$1"
start_xrootd
start_minio
start_accounting &
accounting=$!
start_ceph
wait $accounting
start_slurm
mount_on_login_node
wait_for_servers
touch $state/ready

# Waiting also reaps the orphans that the first process inherits.
sleep infinity &
wait $!
