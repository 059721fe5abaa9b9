"""Under `sheaf-sweep`, shows of Snakemake's messages only those that say something the harness has not."""

import logging
import re
import sys

# Set with `--quiet all`, which alone would also hide a job that Slurm refuses.
VARIABLE = "SHEAF_QUIET_SNAKEMAKE"
_REPEATS_OTHERS = re.compile(
    r"RuleException:\s+CalledProcessError|WorkflowError:\s+At least one job did not complete|Exiting because a job"
    r"|No (job memory|wall time|SLURM account|SLURM partition)|Removing output files|Complete log|For further error"
)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if "job_error" in str(getattr(record, "event", "")).lower():
            message = getattr(record, "rule_msg", None) or ""
        else:
            message = record.getMessage()
        if message.strip() and not _REPEATS_OTHERS.search(message):
            print(message.strip(), file=sys.stderr, flush=True)


def show_only_news(logger: logging.Logger) -> None:
    logger.addHandler(_Handler(logging.WARNING))
