"""Runs real sweeps in a test's folder."""

import csv
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from analysis.records.store import Store
from workflows.config.options import parse_options
from workflows.planning.jobs import Order
from workflows.planning.plan import Plan
from workflows.running.job import JobRun

from .faults import FAULTY_SHEAF
from .made_up import write

CHECKOUT = Path(__file__).parents[2]
SECONDS = 240

# Each part means something to YAML, a shell, Snakemake, Slurm, ROOT or CSV. A shell would make the file MARK.
ODD = '-bob\'s "run" #2 $(touch MARK) `touch MARK` [a] {x} a=b,c: %j \\ *_@<é>?\n; '
SITE = f"""
extends: local
programs: {{sheaf: {FAULTY_SHEAF}, ior: no-such-program}}
targets:
  devnull: {{kind: null}}
  disk: {{kind: disk, path: "my disk; $$(x)"}}
"""
EXPERIMENT = """
settings: {target: disk, entries: 20000, compression: none, cluster_size: 32k}
axes: {strategy: [local, send-metadata]}
ceilings: {tools: []}
"""
ONE_POINT = EXPERIMENT.replace("[local, send-metadata]", "local")


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def files_with(content, folder):
    return [path for path in folder.rglob("*") if path.is_file() and content in path.read_bytes()]


def statuses(outdir):
    return {row["experiment"]: row["status"] for row in rows(outdir / "status.csv")}


@dataclass
class Sweep:
    folder: Path

    def __post_init__(self):
        self.disk = self.folder / "my disk; $(x)"
        self.disk.mkdir(parents=True, exist_ok=True)
        self.store = Store(self.folder / ODD)
        self.define()

    def define(self, experiment=EXPERIMENT, site=SITE):
        write(self.folder / "mine.yaml", experiment)
        write(self.folder / "my site.yaml", site)

    def config(self, **options):
        files = {"site": self.folder / "my site.yaml", "experiments": self.folder / "mine.yaml"}
        return files | {"scale": "smoke", "outdir": self.store.root} | options

    def command(self, *arguments, **options):
        pairs = [f"{key}={value}" for key, value in self.config(**options).items()]
        return ["snakemake", *arguments, "--snakefile", CHECKOUT / "Snakefile", "--cores", "4", "--config", *pairs]

    def snakemake(self, *arguments, env=None, **options):
        command, env = self.command(*arguments, **options), os.environ | (env or {})
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=SECONDS)

    def orders(self, **options):
        plan = Plan(parse_options(self.config(**options)))
        plan.adopt()
        return [Order(job, plan.site, self.store.root, 0, plan.build) for job in plan.jobs]

    def measure(self, **options):
        """What Snakemake would run, without the seconds that it takes to start and to draw."""
        assert not any(JobRun(order).run() for order in self.orders(**options))
        return list(self.store.records())

    def problems(self):
        return [(problem["status"], problem["reason"]) for problem in self.store.problems().values()]

    def record_files(self):
        return {path: path.read_bytes() for path in self.store.records_dir.glob("*/*.json")}
