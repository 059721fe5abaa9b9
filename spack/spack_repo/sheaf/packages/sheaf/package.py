from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Sheaf(CMakePackage):
    """Writes ROOT RNTuple files from many MPI ranks and threads."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("examples", default=False, description="Build the examples")
    variant("rados", default=False, description="Find the site's librados, for rados:// and a pool's stripe width")
    variant("daos", default=False, description="Build the module for daos:// URLs")
    variant("pythia8", default=False, description="Let sheaf simulate generate events, with Pythia 8")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.24:", type="build")
    depends_on("cli11@2.6:", type="build")
    depends_on("nlohmann-json@3.11:3", type="build")
    depends_on("googletest +gmock", type="test")

    depends_on("mpi@3:")
    depends_on("root@6.36:6.40 cxxstd=20 +tbb")
    depends_on("curl@8.1:")
    depends_on("libxml2@2.9:")
    depends_on("xrootd@5.6:5")  # CMake takes no other major version of it, nor of nlohmann/json.
    depends_on("xxhash")
    depends_on("zstd@1.5:")
    depends_on("ceph", when="+rados")
    depends_on("daos@2.2:", when="+daos")
    depends_on("uuid", when="+daos")
    depends_on("pythia8", when="+pythia8")

    conflicts("%gcc@:12", msg="sheaf needs GCC 13 or later; add one with `spack compiler find`")
    conflicts("platform=darwin", msg="sheaf uses Linux's locks and Direct I/O")

    def cmake_args(self):
        return [
            self.define("SHEAF_BUILD_TESTS", self.run_tests),
            self.define("SHEAF_LINK_FUZZER", False),
            self.define_from_variant("SHEAF_BUILD_EXAMPLES", "examples"),
            self.define_from_variant("SHEAF_WITH_PYTHIA8", "pythia8"),
            self.define_from_variant("SHEAF_WITH_DAOS", "daos"),
        ]

    def setup_run_environment(self, env):
        # CMake chooses between lib and lib64.
        for folder in Path(self.prefix).glob("lib*/sheaf/python"):
            env.prepend_path("PYTHONPATH", str(folder))
