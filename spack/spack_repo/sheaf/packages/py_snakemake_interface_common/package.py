from spack.package import version
from spack_repo.builtin.packages.py_snakemake_interface_common import package as builtin


class PySnakemakeInterfaceCommon(builtin.PySnakemakeInterfaceCommon):
    """Spack's recipe, with the version that the Slurm plugin needs."""

    version("1.23.0", sha256="6ed14531a461417659364a0dd0acc51b786af4e26fc15cc5e00ff3d9fcaffacc")
