"""The cluster is what the other tests take it for."""

import json

from .login_node import CEPHFS, run


def test_each_node_has_its_own_cephfs_client():
    devices = run("srun", "-N2", "stat", "--format=%d", CEPHFS).stdout.split()
    assert len({*devices, str(CEPHFS.stat().st_dev)}) == 3


def test_only_loopback_addresses_exist():
    links = json.loads(run("ip", "-json", "-4", "address").stdout)
    assert [address["local"] for link in links for address in link["addr_info"]] == ["127.0.0.1", "127.0.1.1"]


def test_srun_starts_one_world_on_two_nodes(replicated):
    run("srun", "-N2", "-n4", "sheaf", "probe", replicated, "--json", replicated / "probe.json")
    probe = json.loads((replicated / "probe.json").read_text())
    assert (probe["ranks"], probe["nodes"], probe["shared"], probe["locks"]) == (4, 2, True, True)
