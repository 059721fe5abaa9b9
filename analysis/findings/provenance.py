"""What produced a folder's records, as the distinct values of each fact."""

from collections import defaultdict

from ..records.results import Results

_FACTS = ("commit", "dirty", "host", "kernel")
_TARGET_FACTS = ("file_system", "mount_options", "client_version", "server_version", "storage_targets")


def facts(results: Results) -> dict[str, list[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for experiment in results.experiments:
        site = experiment.manifest["site"]
        found["site"].add(site["name"])
        found["scale"].add(experiment.manifest["scale"])
        found["cores per node"].add(str(site["cores"]))
        found["launcher"].add(site["launcher"])
        found["environment"].add(site["environment"])
    for point in results.points.values():
        for record in point.records:
            origin = record["provenance"]
            for name in _FACTS:
                found[name].add(str(origin[name]) if origin.get(name) is not None else "unknown")
            if origin.get("node_list"):
                found["nodes"].add(origin["node_list"])
            if origin.get("fill_level") is not None:
                found[f"{point.target}: fill level"].add(f"about {5 * round(20 * origin['fill_level'])} %")
            for name, version in origin["versions"].items():
                found[f"version of {name}"].add(str(version))
            for name in _TARGET_FACTS:
                if origin.get(name):
                    found[f"{point.target}: {name.replace('_', ' ')}"].add(str(origin[name]))
            if not point.is_ceiling and (layout := origin.get("layout")):
                found[f"{point.target}: layout"].add(", ".join(f"{k} {v}" for k, v in layout.items() if v))
    return {name: sorted(values) for name, values in found.items()}


def period(results: Results) -> tuple[str, str]:
    times = [record["provenance"]["started"] for point in results.points.values() for record in point.records]
    return min(times, default=""), max(times, default="")
