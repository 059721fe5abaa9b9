# Sweeps sheaf's settings on a site and reports what to use. docs/sweeps.md is the manual.
#
#   snakemake plan      --config site=SITE scale=paper    what would run, and what it costs
#   snakemake preflight --config site=SITE scale=paper    checks the launcher and the targets
#   snakemake           --config site=SITE scale=paper    measures what is missing, then reports
#   snakemake tune      --config site=SITE budget=50      finds the settings to use within 50 node-hours
#   snakemake status    --config site=SITE scale=paper    progress, node-hours used and the expected end
#   snakemake DIR/report.html                             or any figure, table or paper.pdf, alone
#   snakemake figures   --config outdir=DIR               redraws everything from the records
#   snakemake paper     [--config outdir=DIR]             builds the paper from those, or from the reference results
#   snakemake clean     --config site=SITE scale=paper    removes what an interrupted sweep left on the targets
#
# On a cluster, add --profile slurm.

import sys

sys.path.insert(0, workflow.basedir)

try:
    from workflows.session import MARKER, Session
except ModuleNotFoundError as missing:
    sys.exit(f"error: this Python lacks {missing.name}; install sheaf with pip, or in a checkout put ./run first")

session = Session(config, workflow.config_settings.config_args)

# Jobs run one after another whatever --cores says, so it need not be given.
if workflow.resource_settings.cores is None:
    workflow.resource_settings.cores = 1


onstart:
    session.start(workflow.executor_plugin.name if workflow.non_local_exec else None)


onsuccess:
    session.show_findings()


onerror:
    session.advise()


rule all:
    """Measures what is missing and writes the report. Fails afterwards if a point failed or nothing was measured."""
    input:
        jobs=session.measurements,
    localrule: True
    params:
        command=session.concluding("conclude"),
    shell:
        "{params.command}"


include: "workflows/rules/measure.smk"
include: "workflows/rules/report.smk"
