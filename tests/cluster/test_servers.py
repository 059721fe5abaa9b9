"""XRootD, MinIO and the RADOS pools are there, for a compute node as well."""

import os
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from .login_node import HTTP, RADOS, RADOS_ERASURE, XROOTD, XROOTD_DELAYED, XROOTD_FOLDER, run


def test_xrootd_serves_its_folder_at_each_address():
    (XROOTD_FOLDER / "greeting").write_text("hello")
    assert run("srun", "-N1", "xrdcp", "--silent", f"{XROOTD}/greeting", "-").stdout == "hello"
    assert urllib.request.urlopen(f"{HTTP}/greeting").read() == b"hello"
    start = time.monotonic()
    assert run("xrdcp", "--silent", f"{XROOTD_DELAYED}/greeting", "-").stdout == "hello"
    assert time.monotonic() - start > 4 * 0.02


@pytest.mark.parametrize(("url", "kind"), [(RADOS, "size: 2"), (RADOS_ERASURE, "erasure_code_profile: two-plus-one")])
def test_the_pools_take_objects(url, kind):
    pool = url.removeprefix("rados://")
    assert kind in run("ceph", "osd", "pool", "get", pool, "all").stdout
    run("rados", "--pool", pool, "put", "greeting", "-", input="hello")
    assert run("rados", "--pool", pool, "get", "greeting", "-").stdout == "hello"
    run("rados", "--pool", pool, "rm", "greeting")


def test_the_bucket_needs_the_keys_and_no_log_holds_them():
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        urllib.request.urlopen(f"{os.environ['AWS_ENDPOINT_URL']}/sheaf")
    refusal.value.close()
    secret = os.environ["AWS_SECRET_ACCESS_KEY"]
    logs = list(Path("/run/cluster").glob("*.log"))
    assert logs
    assert not [log for log in logs if secret.encode() in log.read_bytes()]
