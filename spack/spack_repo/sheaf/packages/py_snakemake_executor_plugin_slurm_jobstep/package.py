from spack.package import depends_on, license, version
from spack_repo.builtin.build_systems.python import PythonPackage


class PySnakemakeExecutorPluginSlurmJobstep(PythonPackage):
    """The part of Snakemake's Slurm plugin that runs inside a job, in the version that the plugin needs."""

    homepage = "https://github.com/snakemake/snakemake-executor-plugin-slurm-jobstep"
    pypi = "snakemake_executor_plugin_slurm_jobstep/snakemake_executor_plugin_slurm_jobstep-0.6.1.tar.gz"

    license("MIT")

    version("0.6.1", sha256="0ed2feaa88d1d64f35dc66b4990f131d3f151733edece90d5e952dec0e8f7feb")

    depends_on("py-poetry-core", type="build")
    depends_on("python@3.11:3", type=("build", "run"))
    depends_on("py-snakemake-interface-common@1.17.4:", type=("build", "run"))
    depends_on("py-snakemake-interface-executor-plugins@9.3.2:", type=("build", "run"))
