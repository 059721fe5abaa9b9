"""The program of a user of uproot and coffea who knows only URLs. It prints what it found as JSON."""

import json
import sys

import awkward
import uproot
from coffea import processor
from coffea.nanoevents import NanoAODSchema, NanoEventsFactory
from distributed import Client, LocalCluster


def has_pyroot():
    return bool({"ROOT", "cppyy"} & set(sys.modules))


def count_muons(events):
    return {"muons": int(awkward.sum(awkward.num(events.Muon.pt)))}


def origin_requests():
    return sys.modules["sheaf"].traffic().origin_requests


def main(*urls):
    files = dict.fromkeys(urls, "Events")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:

        def lazily(**options):
            frames = (uproot.dask({url: "Events"}, steps_per_file=2, **options) for url in urls)
            return sum(int(awkward.sum(awkward.num(frame.Muon_pt)).compute()) for frame in frames)

        muons = [lazily(cache="cache")]
        before = sum(client.run(origin_requests).values())
        muons.append(lazily(cache="cache", offline=True))
        offline_requests = sum(client.run(origin_requests).values()) - before

        options = {"schemaclass": NanoAODSchema, "mode": "dask", "uproot_options": {"cache": "cache"}}
        events = (NanoEventsFactory.from_root({url: "Events"}, **options).events() for url in urls)
        muons.append(sum(int(awkward.sum(awkward.num(part.Muon.pt)).compute()) for part in events))

        runner = processor.Runner(
            processor.DaskExecutor(client=client, status=False), schema=NanoAODSchema, chunksize=100
        )
        muons.append(runner({"all": {"files": files}}, count_muons, uproot_options={"cache": "cache"})["muons"])
        anywhere = has_pyroot() or any(client.run(has_pyroot).values())
    return {"muons": muons, "has_pyroot": anywhere, "offline_requests": offline_requests}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
