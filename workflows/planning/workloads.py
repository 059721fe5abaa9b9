"""The subcommands of `sheaf` that can be measured. A new one is a line here, a word in the schema, and a driver."""

from dataclasses import dataclass

from analysis.records.store import STRIPES

# What the data look like, wherever they are.
FORMAT_OPTIONS = ("compression", "codec", "cluster_size", "page_size")
FILE_OPTIONS = (
    *("strategy", "local_lock", "separate_files", "baseline", "alignment", "direct_io", "preallocate", "buffer_size"),
    *STRIPES,
)
STORE_OPTIONS = ("mapping", "coalesce", "vector_writes", "queue", "splice_size", "object_class")
WRITE_OPTIONS = (*FILE_OPTIONS, *FORMAT_OPTIONS, "fill", "write_behind", "memory_budget", *STORE_OPTIONS)
# Those of the above that a later read can notice.
LAYOUT_OPTIONS = ("alignment", *STRIPES, "mapping", "splice_size", "object_class")
TRANSPORT_OPTIONS = ("connections", "vector_reads", "gap_size", "queue")
READ_OPTIONS = ("dataset", "columns", *TRANSPORT_OPTIONS)
# Switches that are on unless --no-NAME is given.
ON_BY_DEFAULT = ("coalesce", "vector_writes", "vector_reads", "write_behind")
# Parameters that the harness turns into places and steps.
INPUT_PARAMETERS = ("input", "files", "format", "page_cache", "trace")
CACHE_PARAMETERS = ("cache", "cache_kind", "cache_target", "cache_limit")


@dataclass(frozen=True)
class Workload:
    reads: bool
    writes: bool
    # If not, the command knows which dataset and columns it needs: those of the sample's analysis.
    selects: bool = True
    own: tuple[str, ...] = ()  # Parameters that only it has.


WORKLOADS = {
    "write": Workload(reads=False, writes=True, own=("count_futex",)),
    "copy": Workload(reads=True, writes=True),
    "read": Workload(reads=True, writes=False),
    "skim": Workload(reads=True, writes=True, selects=False, own=("skim_mode", "partitions", "discard")),
    "analyze": Workload(reads=True, writes=False, selects=False, own=("dask",)),
    "simulate": Workload(reads=False, writes=True, own=("steps", "each_rank")),
}
SIMULATION_STEPS = ("generate", "digitise", "reconstruct", "reduce")
