#!/usr/bin/env bash
# Runs inside the image that is being built: installs the stack of ./run and sheaf, then removes what only built them.
set -euo pipefail
[[ -n ${APPTAINER_ENVIRONMENT-} && $0 == /opt/sheaf/* ]] || { echo "build the image with ./run image" >&2 && exit 2; }
cd /opt/sheaf

# Under an ordinary account root is the only user here, so apt cannot download as another.
apt=(apt-get -o APT::Sandbox::User=root)
"${apt[@]}" update
DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --yes --no-install-recommends ca-certificates procps python3-venv

# What `./run image` lends for the build only. None of it stays in the image.
if [[ -f /mnt/certificates.pem ]]; then
  export SSL_CERT_FILE=/mnt/certificates.pem PIP_CERT=/mnt/certificates.pem MAMBA_SSL_VERIFY=/mnt/certificates.pem
fi
if [[ -f /mnt/pip.conf ]]; then export PIP_CONFIG_FILE=/mnt/pip.conf; fi
export HOME=/opt/sheaf/.sheaf/home PIP_NO_CACHE_DIR=1
if [[ -d /mnt/ccache ]]; then export CCACHE_DIR=/mnt/ccache; fi
mkdir -p $HOME

sed -i -E '/- (clang-tools|gtest|minio-server|shellcheck)=/d' environment.yml
export SHEAF_CMAKE_ARGS="-DSHEAF_BUILD_TESTS=OFF -DSHEAF_BUILD_EXAMPLES=OFF -DCMAKE_INSTALL_LIBDIR=lib"
./run cmake --install .sheaf/build --prefix /opt/sheaf/.sheaf/env

# The image is read-only, so every start gets the variables that activating the environment sets now. ROOT's
# interpreter needs the compiler's among them.
(
  SHEAF_SOURCE=$PWD
  # shellcheck source=scripts/environment.sh
  source scripts/environment.sh
  set -o posix # Makes `export -p` print what a plain sh reads.
  before=$(export -p)
  activate_prefix
  export PYTHONPATH=$CONDA_PREFIX/lib/sheaf/python
  export -p | grep -vxF "$before" | grep -v '^export CONDA_BACKUP_'
) >>"$APPTAINER_ENVIRONMENT"

find .sheaf -mindepth 1 -maxdepth 1 ! -name env -exec rm -rf {} +
find . -mindepth 1 -maxdepth 1 ! -name .sheaf ! -name docs -exec rm -rf {} +
rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
chmod -R a+rX /opt/sheaf
