"""Two builds on different ROOT series read each other's files. `./run test-root-6.38` names the other one."""

import os
from pathlib import Path

import pytest

from tests.command.sample_files import NANOAOD, PHYSLITE
from tests.command.support import built, run


@pytest.fixture(params=["this one writes", "the other writes"])
def builds(request):
    """The writer's and the reader's programs."""
    if "SHEAF_OTHER_BUILD" not in os.environ:
        pytest.skip("needs a build on another ROOT: ./run test-root-6.36 or test-root-6.38 makes one")

    def programs(build, prefix):
        return lambda name, *words, **how: (
            run(build / "bin" / name, *words, variables={"ROOTSYS": prefix}, **how).stdout
        )

    own = programs(built(""), os.environ["ROOTSYS"])
    other = programs(Path(os.environ["SHEAF_OTHER_BUILD"]), os.environ["SHEAF_OTHER_ROOTSYS"])
    assert own("sheaf", "--version") != other("sheaf", "--version")
    return (own, other) if request.param == "this one writes" else (other, own)


@pytest.mark.parametrize("how", ["--codec stock", "--fill entry", "--fill batch", "--compression none"])
def test_roots_own_reader_reads_the_synthetic_events(builds, how):
    writer, reader = builds
    writer("sheaf", "write", "-o", "out.root", "--entries", 300_000, "--cluster-size", "2MB", *how.split(), ranks=2)
    assert int(reader("sheaf-plain-reader", "out.root")) == sum(range(600_000))
    assert reader("sheaf", "read", "out.root").split()[-1] == writer("sheaf", "read", "out.root").split()[-1]
    reader("sheaf", "verify", "out.root")


@pytest.mark.parametrize(
    ("name", "dataset"),
    [
        ("uproot-HZZ.root", "events"),
        (NANOAOD, "Events"),
        (PHYSLITE, "EventData"),
    ],
)
def test_real_data_sealed_by_the_adaptive_codec_keeps_its_values(builds, samples, name, dataset):
    writer, reader = builds
    writer("sheaf", "copy", samples / name, "--dataset", dataset, "-o", "out.root", "--compression", 504)
    original = reader("sheaf", "read", samples / name, "--dataset", dataset)
    assert reader("sheaf", "read", "out.root").split()[-1] == original.split()[-1]


def test_a_file_is_recovered_by_the_other_build(builds):
    writer, reader = builds
    writer("sheaf", "write", "-o", "out.root", "--entries", 20_000, "--cluster-size", "50kB")
    os.truncate("out.root", Path("out.root").stat().st_size - 100)
    reader("sheaf", "recover", "out.root", "-o", "saved.root")
    assert int(writer("sheaf-plain-reader", "saved.root")) == sum(range(20_000))
