#!/usr/bin/env bash
# A compiler launcher for a build in CLONE/.sheaf/wheel. With it, ccache sees the same paths as in the checkout's own
# build, and compiles only what differs. $INNER_PREFIX is the environment, if it lies beside that build's folder.
set -euo pipefail
clone=$(cd ../.. && pwd)
words=("${@:2}")
if [[ -n ${INNER_PREFIX-} ]]; then
  [[ -e ../env ]] || ln -sT "$INNER_PREFIX" ../env 2>/dev/null || true
  words=("${words[@]//"$INNER_PREFIX"/$clone/.sheaf/env}")
fi
CCACHE_BASEDIR=$clone exec ccache "$1" "${words[@]}"
