"""The tests start thousands of short processes. They start as in a plain shell, but at half the cost."""

import os
import signal

# conda's Open MPI loads UCX, which spins while it patches mmap. No test sends a message through UCX.
os.environ.setdefault("UCX_MEM_EVENTS", "no")
# OpenBLAS's threads spin when NumPy is loaded.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Or each process would compile the harness again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's `&` and nohup leave these ignored, and sheaf would then rightly ignore them too.
for number, handler in ((signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, signal.SIG_DFL)):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)


def pytest_collection_modifyitems(items):
    """The command's many short tests go last, so that no worker waits long for another at the end."""
    items.sort(key=lambda item: item.path.parent.name == "command")
