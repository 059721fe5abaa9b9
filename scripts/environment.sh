# shellcheck shell=bash
# Installs the pinned stack and activates it. Sourced by ./run.

SHEAF_STATE=$SHEAF_SOURCE/.sheaf
# conda's compilers and scripts break in a path with a blank or the like, so then the tools lie in the user's cache.
SHEAF_TOOLS=$SHEAF_STATE
if [[ $SHEAF_STATE == *[!A-Za-z0-9_./+-]* ]]; then
  SHEAF_TOOLS=${XDG_CACHE_HOME:-${HOME-}/.cache}/sheaf/tools-$(cksum <<<"$SHEAF_SOURCE" | cut -d' ' -f1)
fi
# Another ROOT gets an environment and a build of its own.
sheaf_suffix=${SHEAF_ROOT_VERSION:+-$SHEAF_ROOT_VERSION}
sheaf_prefix=$SHEAF_TOOLS/env$sheaf_suffix

say() { printf 'run: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

# is_current STAMP TEXT: whether the step that wrote STAMP ran with the inputs that TEXT describes.
is_current() { [[ -f $1 && $(<"$1") == "$2" ]]; }

# Prints the path of a program that installs conda packages, fetching micromamba if there is none.
find_installer() {
  local name bootstrap=$SHEAF_TOOLS/bootstrap
  for name in micromamba mamba conda; do
    if type -P "$name"; then return; fi
  done
  if [[ ! -x $bootstrap/micromamba/bin/micromamba ]]; then
    say "no micromamba, mamba or conda on PATH: fetching micromamba with py-rattler"
    type -P python3 >/dev/null || die "python3 is missing; install it, or micromamba"
    {
      python3 -m venv --clear "$bootstrap/venv" ||
        die "python3 cannot create a virtual environment; install its venv module (Debian: python3-venv)"
      "$bootstrap/venv/bin/python" -m pip install --quiet -r "$SHEAF_SOURCE/scripts/bootstrap-requirements.txt" &&
        "$bootstrap/venv/bin/python" "$SHEAF_SOURCE/scripts/fetch_micromamba.py" "$bootstrap"
    } >&2 || die "could not fetch micromamba; check the network, or put micromamba, mamba or conda on PATH"
  fi
  echo "$bootstrap/micromamba/bin/micromamba"
}

# Prints the prefix of the Clang that matches environment.yml's clang-tools. It lies apart, as no build needs it.
install_clang() {
  local prefix=$SHEAF_TOOLS/clang installer
  if [[ ! -x $prefix/bin/clang++ ]]; then
    say "installing Clang into $prefix"
    installer=$(find_installer) || return
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$SHEAF_TOOLS/mamba} "$installer" create --yes --quiet --prefix "$prefix" \
      --override-channels --channel conda-forge clangxx=22.1.0 compiler-rt=22.1.0 >&2 || return
  fi
  echo "$prefix"
}

install_conda_packages() {
  local packages wanted installer
  packages=$(sed "${SHEAF_ROOT_VERSION:+s/root_base=.*/root_base=$SHEAF_ROOT_VERSION/}" "$SHEAF_SOURCE/environment.yml")
  # A conda prefix cannot be moved, so its place is one of the inputs.
  wanted="$sheaf_prefix $packages"
  if is_current "$sheaf_prefix/.conda-stamp" "$wanted"; then return; fi

  [[ $SHEAF_TOOLS != *[[:space:]]* ]] || die "conda cannot work in '$SHEAF_TOOLS'; set XDG_CACHE_HOME to a path without blanks"
  installer=$(find_installer) || exit
  say "installing environment.yml into $sheaf_prefix with ${installer##*/}"
  rm -rf "$sheaf_prefix" "$SHEAF_STATE/build$sheaf_suffix"
  echo "$packages" >"$SHEAF_STATE/environment.yml"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$SHEAF_TOOLS/mamba} CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$installer" env create --quiet --prefix "$sheaf_prefix" --file "$SHEAF_STATE/environment.yml" \
    >"$SHEAF_STATE/install.log" 2>&1 || {
    tail -n 30 "$SHEAF_STATE/install.log" >&2
    die "installing environment.yml failed; the whole log is $SHEAF_STATE/install.log"
  }
  echo "$wanted" >"$sheaf_prefix/.conda-stamp"
}

install_python_packages() {
  local wanted apart=$SHEAF_SOURCE/scripts/dask-awkward-requirements.txt
  wanted=$(cat "$SHEAF_SOURCE/requirements.txt" "$apart")
  if is_current "$sheaf_prefix/.pip-stamp" "$wanted"; then return; fi

  say "installing requirements.txt"
  python -m pip install --quiet --root-user-action ignore -r "$SHEAF_SOURCE/requirements.txt" ||
    die "installing requirements.txt failed"
  rm -rf "$sheaf_prefix/dask-awkward"
  python -m pip install --quiet --root-user-action ignore --no-deps --target "$sheaf_prefix/dask-awkward" -r "$apart" ||
    die "installing ${apart##*/} failed"
  echo "$wanted" >"$sheaf_prefix/.pip-stamp"
}

# What `conda activate` does, without needing the installer again.
activate_prefix() {
  local hook
  export CONDA_PREFIX=$sheaf_prefix PATH=$sheaf_prefix/bin:$PATH PYTHONNOUSERSITE=1
  # conda-forge's PMIx lacks MUNGE. Where srun offers that, every rank of every program would warn of it.
  export PMIX_MCA_psec=${PMIX_MCA_psec:-native}
  set +eu
  for hook in "$sheaf_prefix"/etc/conda/activate.d/*.sh; do
    # shellcheck source=/dev/null
    source "$hook" >/dev/null
  done
  set -eu
}

# What `conda deactivate` does, so that another environment can be entered.
leave_environment() {
  local hook
  set +eu
  for hook in "$sheaf_prefix"/etc/conda/deactivate.d/*.sh; do
    # shellcheck source=/dev/null
    source "$hook" >/dev/null
  done
  set -eu
  PATH=$(tr : '\n' <<<"$PATH" | grep -vF -e "$SHEAF_STATE/" -e "$SHEAF_TOOLS/" | paste -sd:)
  unset CONDA_PREFIX SHEAF_ACTIVE_PREFIX SHEAF_BUILD
}

enter_environment() {
  case ${SHEAF_ENV:-managed} in
    managed)
      install_conda_packages
      # A nested ./run finds the prefix active; the hooks would add their flags twice.
      [[ ${SHEAF_ACTIVE_PREFIX-} == "$sheaf_prefix" ]] || activate_prefix
      export SHEAF_ACTIVE_PREFIX=$sheaf_prefix
      install_python_packages
      SHEAF_BUILD=$SHEAF_STATE/build$sheaf_suffix
      ;;
    active)
      local tool
      for tool in cmake root-config; do
        type -P "$tool" >/dev/null || die "SHEAF_ENV=active, but $tool is not on PATH; activate the environment first"
      done
      # One build per ROOT installation, so that switching stacks never mixes their objects.
      SHEAF_BUILD=$SHEAF_STATE/build-$(type -P root-config | cksum | cut -d' ' -f1)
      ;;
    *) die "SHEAF_ENV is '$SHEAF_ENV'; it must be 'managed' (the default) or 'active'" ;;
  esac
  export SHEAF_BUILD
  # Without it Python sets LC_CTYPE for its children, and ccache takes the nightly's build for another one.
  export LANG=${LANG:-C.UTF-8}
  # Containers and CI machines often have no other user.
  if ((EUID == 0)); then export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; fi
}
