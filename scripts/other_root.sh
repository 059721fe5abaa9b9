#!/usr/bin/env bash
# Builds on the ROOT version $1, runs the write and read tests there, and has each build read the other's files.
# Further arguments go to pytest.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$SHEAF_SOURCE/scripts/environment.sh"

[[ ${SHEAF_ENV:-managed} == managed && -z ${SHEAF_ROOT_VERSION-} ]] ||
  die "this task installs another ROOT beside the usual one; unset SHEAF_ENV and SHEAF_ROOT_VERSION"
export SHEAF_OTHER_BUILD=$SHEAF_BUILD SHEAF_OTHER_ROOTSYS=$ROOTSYS
leave_environment
tests=()
for name in cpp write copy stores example python_writer python_misuse snapshot routes random_trees other_root; do
  tests+=("tests/command/test_$name.py")
done
SHEAF_ROOT_VERSION=$1 exec "$SHEAF_SOURCE/run" test "${tests[@]}" "${@:2}"
