"""What the specification of RNTuple allows in envelopes, and sheaf's own writer does not show."""

import struct
from pathlib import Path

import pytest
import uproot
import xxhash

from tests.command.support import error_of, event_ids, record, sheaf


class Envelopes:
    """An uncompressed file of sheaf's, whose header and page list can be edited."""

    def __init__(self):
        sheaf("write", "-o", "in.root", "--entries", 3000, "--compression=0", "--cluster-size=40k", "--page-size=1k")
        self.whole = Path("in.root").read_bytes()
        with uproot.open("in.root") as file:
            events = file["Events"]
            self.writer = events.header.writer_identifier
            self.first_pages = [cluster[0].pages[0].locator for cluster in events.page_link_list]
            link = events.footer.cluster_group_records[0].page_list_link.locator
            self.places = {
                "header": (events.member("fSeekHeader"), events.member("fNBytesHeader")),
                "pages": (link.offset, link.num_bytes),
                "footer": (events.member("fSeekFooter"), events.member("fNBytesFooter")),
            }

    def edited(self, envelope, old, new):
        whole = bytearray(self.whole)

        def edit(name, old, new):
            start, size = self.places[name]
            before = bytes(whole[start : start + size])
            assert before.count(old) == 1
            body = before[:-8].replace(old, new)
            whole[start : start + size] = body + struct.pack("<Q", xxhash.xxh3_64_intdigest(body))
            return before[-8:], whole[start + size - 8 : start + size]

        checksums = edit(envelope, old, new)
        if envelope == "header":
            edit("pages", *checksums)
            edit("footer", *checksums)
        Path("edited.root").write_bytes(whole)
        return "edited.root"


@pytest.fixture
def envelopes():
    return Envelopes()


def test_the_header_names_sheaf_as_the_writer(envelopes):
    versions = record("verify", "in.root")["versions"]
    assert envelopes.writer == f"sheaf {versions['sheaf']} (ROOT v{versions['root']})"


def test_clusters_may_share_a_page_but_not_a_part_of_one(envelopes):
    first, second = envelopes.first_pages[:2]
    assert first.num_bytes == second.num_bytes
    old = struct.pack("<Q", second.offset)
    shared = envelopes.edited("pages", old, struct.pack("<Q", first.offset))
    assert list(event_ids(shared)).count(0) == 2
    assert record("verify", shared)["payload_bytes"] == record("verify", "in.root")["payload_bytes"] - first.num_bytes
    assert "overlap" in error_of("verify", envelopes.edited("pages", old, struct.pack("<Q", first.offset + 8)))


def test_an_unknown_column_type_is_refused_with_its_field(envelopes):
    def column(kind):
        return struct.pack("<qHHI", 20, kind, 64, 0)  # The frame's size, the type, the bits and the field.

    path = envelopes.edited("header", column(0x0A), column(0x7F))
    for command in (("verify",), ("read",), ("copy", "-o", "out.root")):
        assert "field 'eventId' has a column type that this ROOT does not know" in error_of(*command, path)
    assert record("read", path, "--columns", "particles")["entries"] == 3000
