"""`./run image` under an ordinary account. Scripts stand in for its tools, and refuse what those refuse there."""

import os
import re
import subprocess

import pytest

from tests.command.support import SOURCE

ORDINARY = ["unshare", "--map-user=1000", "--map-group=1000"]
STAND_INS = {
    "apt-get": "echo file:/archive",
    "apptainer": """
        [[ $1 == build ]] || exit 0
        [[ $* != *BOOTSTRAP=debootstrap* ]] || { echo "mknod: Operation not permitted" >&2; exit 1; }
        for word; do if [[ $word == BASE=* ]]; then cp "${word#BASE=}/configured" "${@: -2:1}"; fi; done""",
    "debootstrap": """
        [[ $container == lxc ]] || { echo "mknod: Operation not permitted" >&2; exit 1; }
        [[ $1 == --foreign && $TAR_OPTIONS == --no-same-owner ]] || { echo "chown: Invalid argument" >&2; exit 1; }
        mkdir -p "${@: -2:1}/dev" """,
    "dpkg-deb": "",
    "chroot": """
        [[ $2 == fakeroot* && -n $FAKEROOTDONTTRYCHOWN ]] || { echo "chown: Invalid argument" >&2; exit 1; }
        [[ -c $1/dev/null ]] && echo Debian >"$1/configured" """,
}


def test_an_ordinary_account_gets_a_base_system(tmp_path):
    if subprocess.run([*ORDINARY, "unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("this machine allows no user namespaces")
    for folder in ("bin", "tmp"):
        (tmp_path / folder).mkdir()
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "APPTAINER_TMPDIR": str(tmp_path / "tmp")}
    task = ["bash", SOURCE / "scripts/tasks/image", "--debootstrap", tmp_path / "out.sif"]
    subprocess.run([*ORDINARY, *task], env=os.environ | variables | {"SHEAF_SOURCE": str(SOURCE)}, check=True)
    assert (tmp_path / "out.sif").read_text() == "Debian\n"
    assert not list((tmp_path / "tmp").iterdir())


def test_apt_never_changes_to_its_download_user():
    calls = re.findall(r"apt-get .*", (SOURCE / "container/install.sh").read_text())
    assert calls
    assert [call for call in calls if "-o APT::Sandbox::User=root" not in call] == []
