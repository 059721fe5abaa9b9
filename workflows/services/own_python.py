"""Starts a module of the harness as a process of its own."""

import sys
from pathlib import Path


def python_module(module: str, *arguments: str) -> list[str]:
    """Runs a module of the harness with this Python, from any folder."""
    # PYTHONPATH cannot name a folder with a colon.
    start = (
        f"import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module({module!r}, None, '__main__', True)"
    )
    return [sys.executable, "-P", "-c", start, str(Path(__file__).resolve().parents[2]), *arguments]
