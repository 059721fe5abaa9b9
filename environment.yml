# The workstation and CI stack. ./run installs it into .sheaf/env.
name: sheaf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - root_base=6.40.00
  - python=3.14
  - openmpi=5.0.11
  - zstd=1.5.7
  - xxhash=0.8.3
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - libcurl=8.23.0
  - libxml2-devel=2.15.4
  - xrootd=5.9.2
  - pythia8=8.312
  - numpy=2.5.5
  - fio=3.41
  # Building and checking
  - cxx-compiler=1.11.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - gtest=1.17.0
  - minio-server=2025.01.20.14.49.07
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - pip=26.2.1
