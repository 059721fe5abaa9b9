"""The checks of stores and caches, on a directory store, the local disk and an origin of their own."""

import pytest

from analysis.records.description import MAPPINGS
from tests.harness.faults import FAULTY_SHEAF, inject
from workflows.config.errors import SweepError
from workflows.nightly import steps

from .nights import Nightly, order_of

SITE = f"""
extends: local
nodes: {{cores: 2}}
programs: {{sheaf: {FAULTY_SHEAF}}}
nightly: {{targets: [store, xrootd], caches: pages, entries: 20000, repeats: 1}}
"""

pytestmark = pytest.mark.usefixtures("own_node_lock")


@pytest.mark.usefixtures("can_serve")
@pytest.mark.lengthy
def test_a_site_with_only_a_store_and_a_server(tmp_path):
    nightly = Nightly(tmp_path, SITE)
    done = nightly()
    assert done.returncode == 0, done.stdout
    assert nightly.cases("passed").keys() == {
        *("Build", "Store %target=store", "Cache %target=store", "Cache %target=xrootd", "BandwidthJob %target=store"),
        "ReadBandwidth %target=store",
        *(f"StoreBandwidth %target=store %mapping={mapping}" for mapping in MAPPINGS),
    }
    assert list(nightly.results.rglob("sheaf-scratch-*")) == []


@pytest.mark.parametrize(
    ("step", "when", "edit", "reason"),
    [
        ("store", " store list ", r's/("url": ".*)"/\1-other"/', "the store lists .* 0 times"),
        ("cache", " cache clear ", 's/"bytes": 0/"bytes": 7/', "still holds 7 bytes after it was cleared"),
    ],
)
def test_a_fault_fails_the_check(tmp_path, monkeypatch, step, when, edit, reason):
    night, order = order_of(tmp_path, step, SITE, "store")
    del order.job.tasks[1:]
    inject(monkeypatch, "edit", when, edit)
    steps.STEPS[step](order)
    with pytest.raises(SweepError, match=reason):
        night.records(step, order.job.tasks[0].point)
