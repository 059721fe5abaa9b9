"""Result folders with made-up records, planned by the real planner. No number here is a measurement."""

import json
import random
import shlex
from collections.abc import Callable
from pathlib import Path

from analysis.records.store import SCHEMA_VERSION
from workflows.config.options import parse_options
from workflows.planning.estimate import volume
from workflows.planning.plan import Plan
from workflows.running.drivers import Setting, driver_for
from workflows.steps.listing import describe

VERSIONS = {"sheaf": "0.0.0", "build": "made-up"}

# `true` and `false` exist everywhere, so plans do not depend on whether fio and IOR are installed.
CLUSTER = """
description: A machine that does not exist.
launcher: srun -N {nodes} -n {ranks} -c {cpus_per_rank}
nodes: {count: 16, cores: 128, threads_per_core: 2}
scheduler: {kind: slurm, partition: cpu, qos: long, time_limit: 12h}
programs: {fio: "true", ior: "true"}
targets:
  devnull: {kind: null}
  scratch: {kind: lustre, path: /lustre/scratch}
  objects: {kind: cephfs, path: /ceph}
  ssd: {kind: disk, medium: ssd, path: /ssd}
  hdd: {kind: disk, medium: hdd, path: /hdd}
"""
EVERYTHING = (
    (
        CLUSTER
        + """\
  daos: {kind: daos, url: "daos://pool/container"}
  eos: {kind: xrootd, medium: hdd, url: "root://server//eos"}
inputs: {nanoaod: "root://portal//nanoaod.root"}
"""
    )
    .replace("programs: {", "programs: {simulate: cmsRun, ")
    .replace("count: 16", "count: 70")
)
STORES = (
    CLUSTER
    + """\
  daos: {kind: rados, url: "rados://pool/"}
  bucket: {kind: s3, url: "s3://bucket/me"}
  eos: {kind: xrootd, url: "root://server//eos/me", latency: 20ms}
"""
)


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def plan_of(folder: Path, experiments: str, site: str = CLUSTER, **options) -> Plan:
    """`experiments` is a list of names or the text of a file; `site` is a name or the text of a file."""
    if ":" in experiments:
        experiments = str(write(folder / "mine.yaml", experiments))
    if ":" in site:
        site = str(write(folder / "cluster.yaml", site))
    defaults = {"site": site, "experiments": experiments, "scale": "paper", "outdir": folder / "out"}
    return Plan(parse_options(defaults | options))


def own(plan, name="mine"):
    return [point for point in plan.points[name] if point.tool == "sheaf"]


def commands(plan):
    return [shlex.split(line) for line in describe(plan).splitlines() if line.startswith("srun")]


def invent(plan: Plan, rate: Callable, noise=0.01, repeats=5, seed=0, versions=VERSIONS, details=lambda *_: {}) -> Path:
    """Gives every runnable point records of about `rate(labels)` bytes a second, or none if that is None.

    `details(labels, record)` gives further keys of the record.
    """
    generator = random.Random(seed)
    plan.adopt()
    for point in {p.id: p for points in plan.points.values() for p in points if not p.not_run}.values():
        if (speed := rate({"tool": point.tool, **point.labels})) is None:
            continue
        size = round(volume(point, plan.site).stored)
        for repeat in range(1, repeats + 1):
            seconds = size / speed * generator.lognormvariate(0, noise)
            entries = point.parameters.get("entries", 1) * point.writers
            record = {
                "schema_version": SCHEMA_VERSION,
                "point": point.id,
                "repeat": repeat,
                **{key: getattr(point, key) for key in ("tool", "workload", "target", "parameters")},
                "seconds": seconds,
                "bytes": size,
                "entries": entries,
                "wall_seconds": seconds + 1,
                "verify_seconds": 0.0,
                "provenance": {
                    "started": "2000-01-01T00:00:00",
                    "host": "nowhere",
                    "command": shlex.join(driver_for(Setting(point, plan.site, None, Path())).command()),
                    "versions": versions if point.tool == "sheaf" else {point.tool: "0"},
                },
                "result": {"settings": point.parameters, "phases": dict.fromkeys("abcdefg", seconds / 7)},
            }
            write(plan.store.record_path(point.id, repeat), json.dumps(record | details(point.labels, record)))
    return plan.store.root
