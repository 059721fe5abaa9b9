#!/usr/bin/env bash
# A compiler launcher for a build in CLONE/.sheaf/wheel. With it, ccache sees the same paths as in the checkout's own
# build, where the environment lies beside the build folder, and compiles only what differs.
set -euo pipefail
clone=$(cd ../.. && pwd)
[[ -e ../env ]] || ln -sT "$CONDA_PREFIX" ../env 2>/dev/null || true
words=("${@:2}")
CCACHE_BASEDIR=$clone exec ccache "$1" "${words[@]//"$CONDA_PREFIX"/$clone/.sheaf/env}"
