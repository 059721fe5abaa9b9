"""Bytes that were damaged on their way from a real server, and are in a cache under its own, right checksums."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import uproot
import xxhash

import sheaf as library
from tests.command.proxy import Proxy
from tests.command.support import error_of, record, sheaf

pytestmark = pytest.mark.xdist_group("caches")

BLOCK = 64 * 1024
ENTRIES = 20_000


def poison(cache, offset):
    """Flips a bit of the origin's byte at `offset` wherever it is cached, as a fault on the way would have."""
    count = 0
    for path in [*Path(cache).glob("*/*/journal"), *Path(cache).glob("*/*/*-*-*-*")]:
        data, start = bytearray(path.read_bytes()), 0
        while (start := data.find(b"SHEAFCCH", start)) >= 0:
            end = start + struct.unpack_from(">I", data, start + 10)[0]
            entry, position = start + 22, end
            while entry < end - 8:
                first, length = struct.unpack_from(">QI", data, entry)
                if first <= offset < first + length:
                    data[position + offset - first] ^= 1
                    block = (offset - first) // BLOCK
                    content = data[position : position + length][block * BLOCK :][:BLOCK]
                    struct.pack_into(">Q", data, entry + 12 + 8 * block, xxhash.xxh3_64_intdigest(bytes(content)))
                    count += 1
                entry, position = entry + 12 + 8 * -(-length // BLOCK), position + length
            struct.pack_into(">Q", data, end - 8, xxhash.xxh3_64_intdigest(bytes(data[start : end - 8])))
            start = position
        path.write_bytes(data)
    assert count > 0


@pytest.fixture(params=["pages", "journal"])
def options(request):
    return {"cache": "cache", "cache_kind": request.param}


def flags(options):
    return [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]


@pytest.fixture(scope="module")
def places(events):
    """The middle of a page of the event ids and of each kind of envelope, and a letter of the list of keys."""
    with uproot.open(events.path) as file:
        dataset = file["Events"]
        page = dataset.page_link_list[2][0].pages[0].locator
        pages = dataset.footer.cluster_group_records[0].page_list_link.locator
        return {
            "page": page.offset + page.num_bytes // 2,
            "header": dataset.member("fSeekHeader") + dataset.member("fNBytesHeader") // 2,
            "footer": dataset.member("fSeekFooter") + dataset.member("fNBytesFooter") // 2,
            "page list": pages.offset + pages.num_bytes // 2,
            "keys": events.path.read_bytes().rindex(b"ROOT::RNTuple\x06Events"),
        }


@pytest.fixture(scope="module")
def tree(events):
    """Its name on the server, and the middle of a basket of the array and of its counter. zlib has a checksum."""
    import awkward

    path = events.path.with_name("zlib-tree.root")
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:
        counts = np.random.default_rng(1).integers(0, 4, ENTRIES)
        values = awkward.unflatten(np.arange(counts.sum(), dtype=float), counts)
        file.mktree("Events", {"x": values.type.content})
        for part in np.split(np.arange(ENTRIES), 4):
            file["Events"].extend({"x": values[part]})
    with uproot.open(path) as file:
        branches = [file["Events"][name] for name in ("x", "nx")]
        middles = [int(b.member("fBasketSeek")[2] + b.member("fBasketBytes")[2] // 2) for b in branches]
    yield path, middles, float(awkward.sum(values))
    path.unlink()


def through_uproot(url, column="eventId", **options):
    with uproot.open(library.open_bytes(url, **options)) as file:
        return np.sum(file["Events"][column].array())


@pytest.fixture(scope="module", autouse=True)
def _sum_in_root(root):
    assert root.gInterpreter.Declare("""
        double SumInRoot(std::string name, std::string column) {
          return *ROOT::RDataFrame("Events", name).Sum(column);
        }""")
    root.SumInRoot.__release_gil__ = True  # The proxy's threads must go on.


def through_root(url, column="eventId", **options):
    import ROOT

    total = ROOT.SumInRoot(library.route(url, **options), column)
    library.traffic()  # It waits for the cache.
    return total


def content(path, offset):
    return path.read_bytes()[offset : offset + 16]


def test_the_command_fetches_again_what_arrives_damaged_or_was_cached_so(xrootd, events, places, options):
    with Proxy(xrootd) as proxy:
        read = ("read", f"{proxy.url}/{events.path.name}", *flags(options))
        proxy.corrupt(content(events.path, places["page"]))
        assert events.digest in sheaf(*read).stdout
        assert len(proxy.faults) == 1

        for offset in places.values():
            poison("cache", offset)
        healing = sheaf(*read)
    assert events.digest in healing.stdout
    assert "were damaged on their way into the" in healing.stderr
    healed = record(*read, "--offline")
    assert (healed["digest"], healed["origin_bytes"]) == (events.digest, 0)


@pytest.mark.parametrize("reader", [through_uproot, through_root])
def test_other_readers_heal_the_cache(xrootd, events, places, options, reader, capfd):
    with Proxy(xrootd) as proxy:
        for name, offset in places.items():
            url = f"{proxy.url}/{events.path.name}"
            proxy.corrupt(content(events.path, offset))
            assert reader(url, **options | {"cache": name}) == events.id_sum, name
        assert len(proxy.faults) == len(places)

        for offset in places.values():
            poison("page", offset)
        capfd.readouterr()
        assert reader(url, **options | {"cache": "page"}) == events.id_sum
    assert "were damaged on their way into the" in capfd.readouterr().err
    assert reader(url, **options | {"cache": "page"}, offline=True) == events.id_sum


def test_a_file_that_is_read_in_pieces_is_healed(events, places, options):
    library.open_bytes(events.path, **options).read()
    poison("cache", places["page"])
    with library.open_bytes(events.path, **options) as file:
        assert b"".join(iter(lambda: file.read(1001), b"")) == events.path.read_bytes()


def test_baskets_are_fetched_again(xrootd, tree, options):
    path, middles, total = tree
    with Proxy(xrootd) as proxy:
        url = f"{proxy.url}/{path.name}"
        for reader, middle in zip((through_uproot, through_root), middles, strict=True):
            shutil.rmtree("cache", ignore_errors=True)
            proxy.corrupt(content(path, middle))
            assert reader(url, "x", **options) == total
        assert len(proxy.faults) == 2

        for middle in middles:
            poison("cache", middle)
        healed = record("read", url, "--columns", "x", *flags(options))
    assert healed["digest"] == record("read", path, "--columns", "x")["digest"]
    assert through_root(url, "x", **options, offline=True) == total


def test_pages_without_a_checksum_are_fetched_again(xrootd, events):
    path = events.path.with_name("unsealed.root")
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:
        file.mkrntuple("Events", {"eventId": np.arange(events.entries)})
    with uproot.open(path) as file:
        page = file["Events"].page_link_list[0][0].pages[0]
    assert not page.has_checksum
    assert page.locator.num_bytes < 8 * events.entries
    middle = page.locator.offset + page.locator.num_bytes // 2
    with Proxy(xrootd) as proxy:
        url = f"{proxy.url}/{path.name}"
        proxy.corrupt(content(path, middle))
        assert through_uproot(url, cache="cache") == events.id_sum
        assert proxy.faults
        poison("cache", middle)
        assert "were damaged" in sheaf("read", url, "--cache", "cache").stderr
    assert through_uproot(url, cache="cache", offline=True) == events.id_sum
    path.unlink()


def test_damage_at_the_origin_is_not_blamed_on_the_cache(events, places):
    damaged = bytearray(events.path.read_bytes())
    damaged[places["page"]] ^= 1
    Path("bad.root").write_bytes(damaged)
    line = error_of("read", "bad.root", "--cache", "kept")
    assert "in 'bad.root': the checksum of the page" in line
    assert "kept" not in line
    with pytest.raises(OSError, match=r"bad\.root' is wrong, also at the origin"):
        through_uproot("bad.root", cache="kept")


def test_offline_damage_is_blamed_on_the_cache(events, places, capfd):
    through_root(events.path, cache="kept")
    poison("kept", places["page"])
    with pytest.raises(OSError, match=r"kept' holds a damaged copy of .*events\.root"):
        through_uproot(events.path, cache="kept", offline=True)
    with pytest.raises(Exception, match="checksum"):
        through_root(events.path, cache="kept", offline=True)
    assert "kept' holds a damaged copy of the page" in capfd.readouterr().err
