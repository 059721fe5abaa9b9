# Sweeps sheaf's settings on a site and reports what to use. docs/sweeps.md is the manual.
#
#   snakemake plan      --cores 1 --config site=SITE scale=paper    what would run, and what it costs
#   snakemake preflight --cores 1 --config site=SITE scale=paper    checks the launcher and the targets
#   snakemake           --cores 1 --config site=SITE scale=paper    measures what is missing, then reports
#   snakemake figures   --cores 1 --config outdir=DIR               redraws everything from the records

import sys

sys.path.insert(0, workflow.basedir)

from workflows.session import MARKER, Session

session = Session(config)


onstart:
    session.start()


include: "workflows/rules/report.smk"
include: "workflows/rules/measure.smk"
