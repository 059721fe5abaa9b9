"""The tests start thousands of short processes. These settings halve what a start costs, and change no result."""

import os

# conda's Open MPI loads UCX, which spins while it patches mmap. No test sends a message through UCX.
os.environ.setdefault("UCX_MEM_EVENTS", "no")
# OpenBLAS's threads spin when NumPy is loaded.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Or each process would compile the harness again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
