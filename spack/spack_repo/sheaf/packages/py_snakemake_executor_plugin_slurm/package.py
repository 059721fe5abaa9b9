from spack.package import default_args, depends_on, license, version
from spack_repo.builtin.build_systems.python import PythonPackage


class PySnakemakeExecutorPluginSlurm(PythonPackage):
    """Submits Snakemake's jobs to Slurm. Spack's own recipe ends at 0.11, which lacks options of sheaf's profile."""

    homepage = "https://github.com/snakemake/snakemake-executor-plugin-slurm"
    pypi = "snakemake_executor_plugin_slurm/snakemake_executor_plugin_slurm-2.8.0.tar.gz"

    license("MIT")

    version("2.8.0", sha256="97d931284b1452b6a7afd2f1b6d2002c278ce7a5e8f6a982dc77688817d30399")

    depends_on("py-hatchling", type="build")
    with default_args(type=("build", "run")):
        depends_on("python@3.11:3")
        depends_on("py-numpy@2.4.5:2")
        depends_on("py-pandas@2.3.3:3")
        depends_on("py-pyyaml@6.0.3:6")
        depends_on("py-snakemake-executor-plugin-slurm-jobstep@0.6:0")
        depends_on("py-snakemake-interface-common@1.23:1")
        depends_on("py-snakemake-interface-executor-plugins@9.4:9")
        depends_on("py-throttler@1.2.2:1")
