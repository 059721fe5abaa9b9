"""Starts `sheaf-sweep` from the harness that lies beside this package."""

import os
import sys
from pathlib import Path

from sheaf.library import HOME


def main() -> None:
    # pip's script lies beside the command, which comes first also where the environment is not activated.
    if (Path(sys.argv[0]).parent / "sheaf").is_file():
        os.environ["PATH"] = os.pathsep.join(
            [str(Path(sys.argv[0]).absolute().parent), os.environ.get("PATH", os.defpath)]
        )
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HOME), os.environ.get("PYTHONPATH")]))
    os.execv(sys.executable, [sys.executable, "-P", "-m", "workflows.command", *sys.argv[1:]])


if __name__ == "__main__":
    main()
