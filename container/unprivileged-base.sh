#!/usr/bin/env bash
# Installs a minimal Debian into the new folder ROOT from ARCHIVE, for an ordinary account. Apptainer's own call of
# debootstrap makes devices and gives files to other owners, which such an account may not do.
# usage: unshare --map-root-user --mount bash unprivileged-base.sh ROOT ARCHIVE
set -euo pipefail
root=$1 archive=$2

# Told that it runs in LXC, debootstrap does without devices of its own.
export container=lxc TAR_OPTIONS=--no-same-owner
debootstrap --foreign --variant=minbase --include=fakeroot bookworm "$root" "$archive"

# The packages are configured under Debian's own fakeroot, so this machine needs none.
for package in "$root"/var/cache/apt/archives/{lib,}fakeroot_*.deb; do dpkg-deb --extract "$package" "$root"; done
mount --rbind /dev "$root/dev"
FAKEROOTDONTTRYCHOWN=1 chroot "$root" fakeroot-sysv /debootstrap/debootstrap --second-stage
