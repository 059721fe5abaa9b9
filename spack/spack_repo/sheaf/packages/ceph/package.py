from spack.package import InstallError, version
from spack_repo.builtin.build_systems.generic import Package


class Ceph(Package):
    """The site's Ceph client libraries. They must match its servers, so Spack only refers to them."""

    homepage = "https://ceph.io"
    has_code = False

    version("18.2.4")

    def install(self, spec, prefix):
        raise InstallError("name the site's Ceph as an external package; spack/site.example.yaml shows how")
