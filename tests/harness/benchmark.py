"""Times planning and analysis. Run it as `./run python -m tests.harness.benchmark` from the checkout."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .made_up import invent, plan_of

# 5 strategies x 5 node counts x 5 x 4 x 2 x 2 = 2,000 points, at 50 repeats.
LARGE = """
extends: aggregation-fig3
axes:
  stripe_count: [1, 2, 4, 8, 16]
  alignment: [4KiB, 64KiB, 1MiB, 4MiB]
  direct_io: [no, yes]
  compression: [none, 505]
ceilings: {tools: []}
figure: {panels: [stripe_count, compression]}
"""

SYNTHETIC = ",".join([*(f"aggregation-fig{n}" for n in range(1, 7)), *(f"threads-fig{n}" for n in range(3, 6))])


def timed(what: str, *command: str | Path) -> None:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    print(f"{what}: {time.perf_counter() - start:.1f} s (load average {os.getloadavg()[0]:.1f})")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plan = plan_of(folder, SYNTHETIC)
        config = [f"site={plan.options.site}", f"experiments={SYNTHETIC}", "scale=paper", f"outdir={plan.store.root}"]
        timed(f"snakemake plan, {len(plan.all_tasks)} points", "snakemake", "plan", "--cores=1", "--config", *config)

        outdir = invent(plan_of(folder, LARGE), lambda labels: 1e9 * labels["nodes"], repeats=50)
        count = sum(1 for _ in outdir.glob("records/*/*.json"))
        timed(f"analysis of {count:,} made-up records", sys.executable, "-m", "analysis", "report", outdir)


if __name__ == "__main__":
    main()
