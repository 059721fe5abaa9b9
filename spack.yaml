# The whole stack: `spack -e . install` builds it, with sheaf from this checkout. docs/install.md is the manual.
# The layout is the one that Spack writes, so that `spack -e . change` changes one line.
spack:
  include:
  # The site's own MPI and Slurm; start from spack/site.example.yaml.
  - path: spack/site.yaml
    optional: true

  repos:
    sheaf: spack/spack_repo/sheaf
    builtin:
      git: https://github.com/spack/spack-packages.git
      # This fixes the recipes of every dependency. No release has ROOT 6.40 up to v2026.06.0.
      commit: 1e8cf059e35d55c4fe1142fed41785bedf6c7246

  specs:
  # The library and the command
  - sheaf@main
  - root@6.40.00 cxxstd=20 +root7 +xrootd ~webgui ~x ~opengl ~examples ~tmva-cpu
  - openmpi@5.0.10 fabrics=ucx
  - zstd@1.5.7
  - xxhash@0.8.3
  - cli11@2.6.1
  - nlohmann-json@3.12.0
  # sheaf analyze
  - py-dask@2025.7.0 +distributed ~dataframe
  - py-cryptography@46.0.7
  # Writing from Python
  - py-awkward@2.9.0
  - py-mpi4py@4.1.1
  - py-uproot@5.7.1
  # Spack builds Python without pip.
  - py-pip@26.1.2
  # The ceilings
  - fio@3.37
  - ior@4.0.0
  # The workflow and the analysis
  - python@3.13.13
  # Snakemake 9.14.0 fails an assertion of its own inside each Slurm job.
  - snakemake@9.13.7
  - py-snakemake-executor-plugin-slurm@2.8.0
  - py-snakemake-interface-executor-plugins@9.4.0
  - py-jinja2@3.1.6
  - py-jsonschema@4.26.0
  - py-matplotlib@3.11.0
  - py-numpy@2.5.0
  - py-pandas@3.0.3 ~performance
  - py-psutil@7.2.2
  - py-pyyaml@6.0.3
  - py-scipy@1.18.0
  - py-seaborn@0.13.2
  - py-tabulate@0.9.0
  - typst@0.13.0
  # The nightly and the image
  - reframe@4.9.3
  # ReFrame does not start without these two, and Spack's recipe for it leaves them out.
  - py-clustershell@1.9.3
  - py-fasteners@0.20
  - cmake@3.31.11
  - apptainer@1.4.4 ~suid

  develop:
    sheaf:
      spec: sheaf@main
      path: .

  packages:
    ucx:
      # sheaf calls MPI from several threads.
      prefer:
      - +thread_multiple +cma +verbs +rc +ud

  concretizer:
    unify: true
  view: true
