"""A user's PyROOT session, in a process of its own. It prints what it found as JSON."""

import dataclasses
import json
import multiprocessing
import sys
from pathlib import Path

import ROOT
from distributed import Client, LocalCluster

import sheaf


def total(frame):
    return int(frame.Sum("eventId").GetValue())


def origin_bytes(step):
    before = sheaf.traffic().origin_bytes
    return step(), sheaf.traffic().origin_bytes - before


def read_and_wait(url):
    sheaf.open_reader("Events", url, cache="pages").GetNEntries()
    assert sheaf.traffic().origin_bytes > 0


def snapshot_twice(client, url):
    """The first run fails at its last partition, for as long as a file is missing."""

    def write(partitions):
        frame = sheaf.data_frame("Events", url, client, npartitions=partitions)
        kept = frame.Filter(
            'eventId < 29990 || !gSystem->AccessPathName("mended") || (throw std::range_error("no"), 0)'
        )
        kept = kept.Filter("eventId % 2 == 0")
        objects = {"sum": kept.Sum("eventId")}
        try:
            return sheaf.snapshot(kept, "snapshot.root", "Events", ["eventId"], objects=objects, resume=True)
        except RuntimeError as error:
            return str(error)

    outcomes = [write(2), write(3)]
    Path("mended").touch()
    return [*outcomes, write(2)]


def main(store, remote, tree, headers, library):
    found = {"entries": sheaf.open_reader("Events", store).GetNEntries()}
    for run in ("cold", "warm"):
        found[run] = origin_bytes(lambda: total(sheaf.data_frame("Events", remote, cache="pages")))
    child = multiprocessing.get_context("fork").Process(target=read_and_wait, args=(store,), daemon=True)
    child.start()
    child.join(120)
    found["forked"] = child.exitcode
    found["tree"] = sheaf.data_frame("DecayTree", tree, cache="pages").Count().GetValue()
    with ROOT.TFile.Open(sheaf.route(store)) as file:
        found["through_tfile"] = ROOT.RNTupleReader.Open(file.Get("Events")).GetNEntries()
    try:
        sheaf.route(store, cache_limit="much")
    except sheaf.SheafError as error:
        found["error"] = str(error)

    ROOT.gInterpreter.AddIncludePath(headers)
    ROOT.gSystem.Load(library)
    assert ROOT.gInterpreter.Declare("""
        #include "sheaf/data_frame.hpp"
        double SumInCpp(std::string url) {
          return *sheaf::MakeDataFrame("Events", {url}).Sum<std::uint64_t>("eventId");
        }""")
    ROOT.EnableImplicitMT(2)
    found["cpp_threads"] = int(ROOT.SumInCpp(store))
    found["threads"] = total(sheaf.data_frame("Events", [store, remote], cache="journal", cache_kind="journal"))
    ROOT.DisableImplicitMT()

    cluster = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        found["dask"] = total(sheaf.data_frame("Events", [store, remote], client, npartitions=3, cache="pages"))
        (worker,) = client.run(sheaf.traffic).values()
        found["dask_traffic"] = dataclasses.asdict(worker)
        found["snapshot"] = snapshot_twice(client, store)
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
