# shellcheck shell=bash
# Configures and builds into $SHEAF_BUILD, silently when nothing changed. Sourced by ./run.

configure_build() {
  local arguments extra
  read -ra extra <<<"${SHEAF_CMAKE_ARGS-}"
  arguments=(-S "$SHEAF_SOURCE" -B "$SHEAF_BUILD" "-DCMAKE_BUILD_TYPE=${SHEAF_BUILD_TYPE:-Release}" "${extra[@]}")
  if type -P ninja >/dev/null; then arguments+=(-G Ninja); fi
  if type -P ccache >/dev/null; then arguments+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if is_current "$SHEAF_BUILD/.configure-stamp" "${arguments[*]}"; then return; fi

  say "configuring"
  cmake --fresh --log-level=WARNING "${arguments[@]}" >"$SHEAF_STATE/configure.log" || die "CMake failed"
  echo "${arguments[*]}" >"$SHEAF_BUILD/.configure-stamp"
}

update_build() {
  local cores
  cores=$(nproc)
  # With these, fresh clones in other folders reuse each other's objects.
  export CCACHE_BASEDIR=$SHEAF_SOURCE CCACHE_NOHASHDIR=1
  configure_build
  cmake --build "$SHEAF_BUILD" --parallel "${SHEAF_JOBS:-$((cores < 16 ? cores : 16))}" |
    sed -u '/^ninja: no work to do/d; /Re-checking globbed directories/d; /Built target /d' || die "the build failed"
  export PATH=$SHEAF_BUILD/bin:$PATH PYTHONPATH=$SHEAF_SOURCE/python${PYTHONPATH:+:$PYTHONPATH}
}
