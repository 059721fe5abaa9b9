# What a site provides itself. Copy this to spack/site.yaml and put in your own versions and paths.
packages:
  # The site's MPI knows its network. It must offer MPI_THREAD_MULTIPLE, and spack.yaml must name its version:
  #   spack -e . change openmpi@5.0.3
  openmpi:
    buildable: false
    externals:
      - spec: openmpi@5.0.3 fabrics=ucx schedulers=slurm
        modules: [OpenMPI/5.0.3]

  # A Slurm built by Spack would put an srun on PATH that cannot talk to the site's daemons.
  slurm:
    buildable: false
    externals:
      - spec: slurm@23-11-11-1 +pmix
        prefix: /usr

  # For sheaf +rados.
  ceph:
    buildable: false
    externals:
      - spec: ceph@18.2.4
        prefix: /usr

  # For ior +lustre.
  lustre:
    buildable: false
    externals:
      - spec: lustre@2.15.2
        prefix: /usr
