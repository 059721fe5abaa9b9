"""Starts `sheaf-sweep` from the harness that lies beside this package."""

import os
import sys

from sheaf.library import HOME


def main() -> None:
    # An installation's own command comes first, also where its environment is not activated.
    if (HOME.parent / "libsheaf.so").exists():
        os.environ["PATH"] = os.pathsep.join([str(HOME.parents[1] / "bin"), os.environ.get("PATH", os.defpath)])
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HOME), os.environ.get("PYTHONPATH")]))
    os.execv(sys.executable, [sys.executable, "-P", "-m", "workflows.command", *sys.argv[1:]])


if __name__ == "__main__":
    main()
