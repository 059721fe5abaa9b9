"""sheaf loads librados when it runs, through prototypes of its own. Here they meet those of Ceph's header."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.command.conftest import skip_outside_ci

STORAGE = Path(__file__).parents[2] / "src/sheaf/storage"
CEPHS = Path("/usr/include/rados")
OURS = (STORAGE / "librados.hpp").read_text()
CALLS = re.findall(r"^  [\w*]+ \(\*(\w+)\)\(", OURS, re.MULTILINE)


@pytest.fixture
def differing(tmp_path):
    """Gives the calls of a header whose types are not Ceph's."""
    if not CEPHS.is_dir():
        skip_outside_ci("Ceph's header rados/librados.h is missing (Debian: librados-dev)")
    (tmp_path / "rados").symlink_to(CEPHS)

    def compare(header):
        lines = ["#include <rados/librados.h>", "#include <type_traits>", header.replace("#pragma once", "")]
        lines += [
            f'static_assert(std::is_same_v<decltype(sheaf::Librados::{call}), decltype(&rados_{call})>, "@{call}");'
            for call in CALLS
        ]
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-w", f"-I{tmp_path}", "-xc++", "-"]
        result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
        found = set(re.findall(r"error: .*@(\w+)", result.stderr))
        assert found or result.returncode == 0, result.stderr
        return found

    return compare


def test_every_prototype_is_cephs(differing):
    assert differing(OURS) == set()
    assert differing(OURS.replace("std::uint64_t* alignment", "std::uint32_t* alignment")) == {
        "ioctx_pool_required_alignment2"
    }


def test_every_call_is_loaded_under_its_own_name():
    loaded = re.findall(r'find\(calls\.(\w+), "(\w+)"\)', (STORAGE / "librados.cpp").read_text())
    assert len(CALLS) > 30
    assert loaded == [(call, call) for call in CALLS]
