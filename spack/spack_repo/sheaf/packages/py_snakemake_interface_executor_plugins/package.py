from spack.package import version
from spack_repo.builtin.packages.py_snakemake_interface_executor_plugins import package as builtin


class PySnakemakeInterfaceExecutorPlugins(builtin.PySnakemakeInterfaceExecutorPlugins):
    """Spack's recipe, with the version that the Slurm plugin needs."""

    version("9.4.0", sha256="9d4138897beacbaadaedad94b63f948eaeb604b7fc78f9cf65ac57f090f2c066")
