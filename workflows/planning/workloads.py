"""The subcommands of `sheaf` that can be measured. A new one is a line here and a word in the schema."""

from dataclasses import dataclass

# The input that a measurement writes for itself, before the clock starts.
SYNTHETIC = "synthetic"

WRITE_OPTIONS = (
    *("strategy", "local_lock", "separate_files", "baseline", "alignment", "direct_io", "preallocate", "buffer_size"),
    *("stripe_count", "stripe_size", "compression", "codec", "fill", "cluster_size", "page_size"),
)
READ_OPTIONS = ("dataset", "columns")


@dataclass(frozen=True)
class Workload:
    reads: bool
    writes: bool


WORKLOADS = {
    "write": Workload(reads=False, writes=True),
    "copy": Workload(reads=True, writes=True),
    "read": Workload(reads=True, writes=False),
}
