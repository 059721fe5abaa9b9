"""An XRootD server for a folder, which only this user on this machine reaches and which needs no root rights."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..config.errors import CannotRunError
from .own_python import python_module
from .relay import LOOPBACK, listen

READY = "ready"
READ_ONLY = "all.export / r/o"


@contextlib.contextmanager
def origin(folder: Path, latency: float = 0.0, program: str = "xrootd", export: str = READ_ONLY) -> Iterator[str]:
    """Serves `folder` as `export` says, and yields its URL: `root://127.0.0.1:PORT/`, so a file is `{url}/{name}`.

    The same port answers HTTP. Raises CannotRunError with the reason if this machine cannot run the server.
    """
    if not (xrootd := shutil.which(program)):
        raise CannotRunError(f"the XRootD server '{program}' is not installed")
    # The server's control sockets have short names only under a short path.
    with tempfile.TemporaryDirectory(prefix="sheaf-origin-", dir="/tmp") as state:
        Path(state, "served").symlink_to(folder.absolute())
        with listen() as listener:
            port = listener.getsockname()[1]
            arguments = [xrootd, state, str(listener.fileno()), str(latency), export]
            # The keeper ends when its standard input closes, so it cannot outlive this process.
            keeper = subprocess.Popen(
                python_module(f"{__package__}.keeper", *arguments),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        with keeper:
            assert keeper.stdout
            if (answer := keeper.stdout.readline().strip()) != READY:
                raise CannotRunError(answer or "the XRootD server did not start")
            yield f"root://{LOOPBACK}:{port}/"
