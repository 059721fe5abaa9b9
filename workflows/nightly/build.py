"""Builds the checkout from nothing, so that the night's checks test today's sources on today's system."""

import contextlib
import fcntl
import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from ..config.documents import PACKAGE
from ..config.site import Site
from ..services.programs import Shell

SOURCE = PACKAGE.parent
_MOST_SECONDS = 7200
_MOST_JOBS = 16


def uses_checkout(site: Site) -> bool:
    """False if the site has a sheaf of its own, or if the harness was installed without the sources."""
    own = site.programs["sheaf"] != "sheaf" or site.image or site.spack or site.wrapper
    return not own and (SOURCE / "CMakeLists.txt").is_file()


def with_build(site: Site, prefix: Path) -> Site:
    """The site, running what `build` installs."""
    return replace(site, programs=site.programs | {"sheaf": str(prefix / "bin/sheaf")}) if uses_checkout(site) else site


def build(site: Site, prefix: Path, log: Path) -> None:
    # Beside the build of ./run and with its settings, so that ccache serves one from the other.
    folder = SOURCE / ".sheaf" / "nightly-build"
    cached = {"CCACHE_BASEDIR": str(SOURCE).replace("$", "$$"), "CCACHE_NOHASHDIR": "1"}
    shell = Shell(replace(site, variables=cached | site.variables), log, _MOST_SECONDS)
    options = ["-DSHEAF_BUILD_TESTS=OFF", "-DSHEAF_BUILD_EXAMPLES=OFF"]
    options += ["-GNinja"] if shutil.which("ninja") else []
    options += ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
    options += shlex.split(os.environ.get("SHEAF_CMAKE_ARGS", ""))
    jobs = os.environ.get("SHEAF_JOBS") or str(min(_MOST_JOBS, len(os.sched_getaffinity(0))))

    folder.parent.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        with contextlib.suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
        for old in (folder, prefix):
            shutil.rmtree(old, ignore_errors=True)
        shell.run(["cmake", "-S", str(SOURCE), "-B", str(folder), *options], "configuring")
        shell.run(["cmake", "--build", str(folder), "--parallel", jobs], "compiling")
        shell.run(["cmake", "--install", str(folder), "--prefix", str(prefix)], "installing")
        shutil.rmtree(folder)
